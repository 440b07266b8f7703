@tool
extends RefCounted
## The colliders of all views. Views that hold the same chunk share one.

const Chunk := preload("chunk.gd")
const Collider := preload("collider.gd")
const Origin := preload("origin.gd")

const MOST_WOKEN := 1024

var _space: RID
var _owner_id: int
var _origin: Origin
var _layer := 1
var _material: PhysicsMaterial
var _by_etag: Dictionary[String, Collider] = {}
var _unused: Array[Collider] = []
## The chunks whose ground has changed since the last physics step.
var _disturbed: Dictionary[Vector4i, Chunk] = {}


## Queries and collisions name [param owner] as what they hit.
func _init(owner: Node3D, origin: Origin) -> void:
	_space = owner.get_world_3d().space
	_owner_id = owner.get_instance_id()
	_origin = origin


## Applies these settings, and the present origin, to every collider.
func configure(layer: int, material: PhysicsMaterial) -> void:
	_layer = layer
	_material = material
	for collider: Collider in _by_etag.values():
		_configure(collider)


## Does one step toward the chunk's collider. [param earlier] is the one it replaces, or null.
## Returns whether the collider is whole.
func build(chunk: Chunk, earlier: Chunk) -> bool:
	if not chunk.collider:
		_hold(chunk)
	elif not chunk.collider.is_built():
		chunk.collider.add_shape(earlier.collider.shapes if earlier and earlier.collider else {})
	return chunk.collider.is_built()


## The chunk's collider must be whole.
func set_solid(chunk: Chunk, is_solid: bool) -> void:
	chunk.collider.solid_holders += 1 if is_solid else -1
	_set_layer(chunk.collider)


## The chunk must not be solid.
func release(chunk: Chunk) -> void:
	if not chunk.collider:
		return
	chunk.collider.holders -= 1
	if chunk.collider.holders == 0:
		_by_etag.erase(chunk.etag)
		_unused.append(chunk.collider)
	chunk.collider = null


## Frees one unused collider, and returns whether there was one.
func tidy() -> bool:
	return _unused.pop_back() != null


func disturb(chunk: Chunk) -> void:
	_disturbed[chunk.key] = chunk


## A rigid body sleeps on when the ground under it goes. This must run in a physics step.
func wake_bodies() -> void:
	if not _disturbed:
		return
	var query := PhysicsShapeQueryParameters3D.new()
	var box := BoxShape3D.new()
	var own: Array[RID] = []
	for collider: Collider in _by_etag.values() + _unused:
		own.append(collider.body)
	query.exclude = own
	query.shape = box
	for chunk: Chunk in _disturbed.values():
		var bounds := chunk.box(_origin).grow(1)
		box.size = bounds.size
		query.transform = Transform3D(Basis.IDENTITY, bounds.get_center())
		var state := PhysicsServer3D.space_get_direct_state(_space)
		for found in state.intersect_shape(query, MOST_WOKEN):
			var body: RID = found.rid
			if PhysicsServer3D.body_get_mode(body) >= PhysicsServer3D.BODY_MODE_RIGID:
				PhysicsServer3D.body_set_state(body, PhysicsServer3D.BODY_STATE_SLEEPING, false)
	_disturbed.clear()


func collider_count() -> int:
	return _by_etag.size() + _unused.size()


func _hold(chunk: Chunk) -> void:
	if chunk.etag not in _by_etag:
		var collider := Collider.new(chunk.corner, chunk.blocks)
		_by_etag[chunk.etag] = collider
		_configure(collider)
		PhysicsServer3D.body_attach_object_instance_id(collider.body, _owner_id)
		# Jolt builds a shape only once its body is in a space, and would build them all at once.
		PhysicsServer3D.body_set_space(collider.body, _space)
	chunk.collider = _by_etag[chunk.etag]
	chunk.collider.holders += 1


func _configure(collider: Collider) -> void:
	var body := collider.body
	var place := Transform3D(Basis.IDENTITY, _origin.to_scene(collider.corner))
	PhysicsServer3D.body_set_state(body, PhysicsServer3D.BODY_STATE_TRANSFORM, place)
	_set_layer(collider)
	# The physics server takes rough and absorbent as signs.
	var friction := _material.friction * (-1 if _material.rough else 1) if _material else 1.0
	var bounce := _material.bounce * (-1 if _material.absorbent else 1) if _material else 0.0
	PhysicsServer3D.body_set_param(body, PhysicsServer3D.BODY_PARAM_FRICTION, friction)
	PhysicsServer3D.body_set_param(body, PhysicsServer3D.BODY_PARAM_BOUNCE, bounce)


func _set_layer(collider: Collider) -> void:
	PhysicsServer3D.body_set_collision_layer(collider.body, _layer if collider.solid_holders else 0)
