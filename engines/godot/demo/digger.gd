extends CharacterBody3D
## A character who walks and digs: on her own, until the player presses a key or clicks.

signal dug(revision: int)

const Figure := preload("figure.gd")
const Site := preload("site.gd")

const COLOR := Color.ORANGE_RED
const SPEED := 6.0
const TURN_SPEED := 2.0
const JUMP_SPEED := 7.0
const BRUSH_RADIUS := 3.0
const REACH := 80.0
const METRES_A_DIG := 3.5
## At this speed she has fallen off the world, and starts again.
const FATAL_SPEED := 50.0

var terrain: StreamedTerrain
var site: Site
var camera: Camera3D
var is_on_her_own := false

var _since_dig := 0.0


func _init() -> void:
	var collider := CollisionShape3D.new()
	collider.shape = CapsuleShape3D.new()
	collider.position.y = 1
	add_child(collider)
	add_child(Figure.new(COLOR))
	floor_max_angle = deg_to_rad(60)
	floor_snap_length = 0.5


func _process(_delta: float) -> void:
	camera.look_at_from_position(transform * Vector3(2, 7, 17), position + 2 * basis.y, basis.y)


func _physics_process(delta: float) -> void:
	if not terrain.is_ground_ready(self):
		return
	var forward := 1.0 if is_on_her_own else _axis(KEY_S, KEY_W)
	_turn(delta * (0.15 if is_on_her_own else TURN_SPEED * _axis(KEY_D, KEY_A)))
	var rise := velocity.dot(up_direction) - get_gravity().length() * delta
	if is_on_floor() and (Input.is_physical_key_pressed(KEY_SPACE) or _is_stuck()):
		rise = JUMP_SPEED
	velocity = -basis.z * SPEED * forward + up_direction * rise
	move_and_slide()
	if rise < -FATAL_SPEED:
		position = 2 * site.up_at(Vector3.ZERO)
		velocity = Vector3.ZERO
	_since_dig += SPEED * delta if is_on_her_own else 0.0
	if _since_dig > METRES_A_DIG:
		_since_dig = 0
		_brush("subtract", transform * Vector3(3.8, 0, 0))


func _input(event: InputEvent) -> void:
	if event is InputEventKey:
		is_on_her_own = false
	var click := event as InputEventMouseButton
	if click and click.pressed and click.button_index <= MOUSE_BUTTON_RIGHT:
		is_on_her_own = false
		var from := camera.project_ray_origin(click.position)
		var along := camera.project_ray_normal(click.position)
		var reply: TerrainReply = await terrain.ray(from, along, REACH)
		if reply.ok and reply.result.hit:
			var op := "subtract" if click.button_index == MOUSE_BUTTON_LEFT else "add"
			_brush(op, reply.result.hit.position)


## On a planet, up changes with each step.
func _turn(angle: float) -> void:
	up_direction = site.up_at(position)
	var ahead := -basis.z.slide(up_direction).rotated(up_direction, angle)
	basis = Basis.looking_at(ahead, up_direction)


func _brush(op: String, center: Vector3) -> void:
	var brush := {op = op, kind = "sphere", center = center, radius = BRUSH_RADIUS}
	var reply: TerrainReply = await terrain.edit([brush], {tag = "ann"})
	if reply.ok:
		dug.emit(reply.result.revision)
	else:
		push_error(reply)


func _is_stuck() -> bool:
	return is_on_her_own and is_on_wall()


static func _axis(negative: Key, positive: Key) -> float:
	var is_pressed := Input.is_physical_key_pressed
	return int(is_pressed.call(positive)) - int(is_pressed.call(negative))
