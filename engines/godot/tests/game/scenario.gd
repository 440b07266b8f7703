extends SceneTree
## What the tests' games share. A game overrides [method play], and fails by printing an error.

const PATIENCE_MS := 60000
const WALKING_SPEED := 10.0

## From the test, as JSON after "--".
var settings: Dictionary = JSON.parse_string(OS.get_cmdline_user_args()[0])


## A capsule that falls and walks, while the ground is ready. Its feet are at its position.
class Walker:
	extends CharacterBody3D
	var terrain: StreamedTerrain
	var heading := Vector3.ZERO
	var held_steps := 0

	func _init(ground: StreamedTerrain, at: Vector3) -> void:
		terrain = ground
		position = at
		floor_max_angle = deg_to_rad(80)
		var collider := CollisionShape3D.new()
		collider.shape = CapsuleShape3D.new()
		collider.position.y = 1
		add_child(collider)

	func _physics_process(delta: float) -> void:
		if not terrain.is_ground_ready(self):
			held_steps += 1
			return
		velocity = heading * WALKING_SPEED + Vector3.UP * velocity.y + get_gravity() * delta
		if heading and is_on_wall():
			velocity.y = WALKING_SPEED
		move_and_slide()


func _initialize() -> void:
	await process_frame
	@warning_ignore("redundant_await")
	await play()
	print("FINISHED")
	quit()


func play() -> void:
	pass


func check(holds: bool, what: Variant) -> void:
	if not holds:
		push_error("check failed: ", what)


func until(condition: Callable, what: String) -> void:
	var deadline := Time.get_ticks_msec() + PATIENCE_MS
	while not condition.call():
		if Time.get_ticks_msec() > deadline:
			push_error("it never came true: ", what)
			quit(1)
		await process_frame


func frames(count: int) -> void:
	for frame in count:
		await process_frame


func picture() -> Image:
	await RenderingServer.frame_post_draw
	var image := root.get_texture().get_image()
	image.convert(Image.FORMAT_RGBA8)
	return image


## Has the test run one of its functions, and blocks the game until it has.
func ask(function: String, arguments: Array = []) -> Variant:
	print("ASK ", JSON.stringify([function, arguments], "", true, true))
	return JSON.parse_string(OS.read_string_from_stdin(65536))


## Adds a terrain with the properties that the test gave.
func add_terrain() -> StreamedTerrain:
	var terrain := StreamedTerrain.new()
	for property: String in settings.terrain:
		terrain.set(property, settings.terrain[property])
	root.add_child(terrain)
	return terrain


func add_marker(at: Vector3) -> Node3D:
	var marker := Node3D.new()
	marker.position = at
	root.add_child(marker)
	return marker


## Returns an array that gains the first argument of each emission.
func record(emitted: Signal, later_arguments: int = 0) -> Array:
	var seen := []
	var append := func(first: Variant) -> void: seen.append(first)
	emitted.connect(append.unbind(later_arguments) if later_arguments else append)
	return seen


func result_of(request: Signal) -> Dictionary:
	var reply: TerrainReply = await request
	check(reply.ok, reply)
	return reply.result


func height_at(terrain: StreamedTerrain, point: Vector3, below: float = 1000) -> float:
	return (await result_of(terrain.height([point], {below = below}))).heights[0]


## What Godot's physics finds on the way down from a point.
func cast_down(from: Vector3) -> Dictionary:
	var query := PhysicsRayQueryParameters3D.create(from, from + Vector3.DOWN * 200)
	return root.world_3d.direct_space_state.intersect_ray(query)
