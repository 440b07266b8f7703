@tool
extends RefCounted
## A chunk's static body, with a shape for each of its blocks. It is built one shape at a time, and
## nothing collides with it until it has a layer.

var body := PhysicsServer3D.body_create()
var corner: PackedFloat64Array
var shapes: Dictionary[PackedVector3Array, ConcavePolygonShape3D] = {}
## How many views hold it, and in how many of those it is solid.
var holders := 0
var solid_holders := 0

var _blocks: Array
var _built := 0


func _init(low_corner: PackedFloat64Array, blocks: Array) -> void:
	corner = low_corner
	_blocks = blocks
	PhysicsServer3D.body_set_mode(body, PhysicsServer3D.BODY_MODE_STATIC)
	PhysicsServer3D.body_set_collision_layer(body, 0)
	PhysicsServer3D.body_set_collision_mask(body, 0)


func _notification(what: int) -> void:
	if what == NOTIFICATION_PREDELETE:
		PhysicsServer3D.free_rid(body)


func is_built() -> bool:
	return _built == _blocks.size()


## Takes the shape from [param earlier], those of the chunk before an edit, if it is there.
func add_shape(earlier: Dictionary) -> void:
	var faces: PackedVector3Array = _blocks[_built]
	var shape: ConcavePolygonShape3D = earlier.get(faces)
	if not shape:
		shape = ConcavePolygonShape3D.new()
		shape.set_faces(faces)
	shapes[faces] = shape
	PhysicsServer3D.body_add_shape(body, shape.get_rid())
	_built += 1
