extends HBoxContainer
## Two players side by side. Each has a world and a connection of their own, so the one on the right
## sees a dig only because the daemon sends it.
##
## After "--" it takes the daemon's address and its edit token's file. With a third argument, it
## saves a picture there after a few digs, and quits.

const Digger := preload("digger.gd")
const Figure := preload("figure.gd")
const Pane := preload("pane.gd")

const HEADING := PI / 2
const PICTURED_DIGS := 4

var _left := Pane.new("Ann digs.  WASD: walk   Space: jump   Click: dig   Right-click: build")
var _right := Pane.new("Bob watches, with a token that may only view.")
var _ann := Digger.new()
var _bob := Figure.new(Color.ROYAL_BLUE)
## Ann in Bob's world. A real game would move her with its own networking.
var _ann_for_bob := Figure.new(Digger.COLOR)


func _ready() -> void:
	var arguments := OS.get_cmdline_user_args()
	if arguments.size() < 2:
		printerr("Start the demo with engines/godot/demo/run")
		get_tree().quit(2)
		return
	# Software rendering is slow, so for a picture only the last frame is drawn.
	RenderingServer.render_loop_enabled = arguments.size() == 2
	_left.terrain.address = arguments[0]
	_left.terrain.token = FileAccess.get_file_as_string(arguments[1])
	add_child(_left)
	await _spawn_ann()

	await _renew_bobs_token()
	_right.terrain.address = arguments[0]
	_right.terrain.token_wanted.connect(_renew_bobs_token)
	add_child(_right)
	await _spawn_bob()
	_ann.is_on_her_own = true
	if arguments.size() > 2:
		await _take_picture(arguments[2])


func _process(_delta: float) -> void:
	if _bob.is_inside_tree():
		_ann_for_bob.transform = _ann.transform
		_bob.look_at(Vector3(_ann.position.x, _bob.position.y, _ann.position.z))
		_right.camera.look_at(_ann.position.lerp(_bob.position, 0.3) + Vector3.UP * 3)


func _spawn_ann() -> void:
	_ann.terrain = _left.terrain
	_ann.camera = _left.camera
	_ann.rotation.y = HEADING
	_ann.position = await _ground_at(Vector2.ZERO)
	_left.add_to_world(_ann)
	_left.terrain.target = _ann


func _spawn_bob() -> void:
	_bob.position = await _ground_at(Vector2(-2, -12))
	_right.add_to_world(_bob)
	_right.add_to_world(_ann_for_bob)
	_right.terrain.target = _bob
	_right.camera.position = _bob.position + Vector3(-1, 8, -11)


func _ground_at(column: Vector2) -> Vector3:
	var reply: TerrainReply = await _left.terrain.height([column])
	if not reply.ok:
		push_error(reply)
	var height: Variant = reply.result.heights[0] if reply.ok else null
	return Vector3(column.x, 0.0 if height == null else height + 0.1, column.y)


## Ann's connection stands in for the game's backend.
func _renew_bobs_token() -> void:
	var reply: TerrainReply = await _left.terrain.grant("bob", {max_radius = 2000})
	if reply.ok:
		_right.terrain.token = reply.result.token
	else:
		push_error(reply)


func _take_picture(path: String) -> void:
	var revision := 0
	for dig in PICTURED_DIGS:
		revision = await _ann.dug
	_ann.is_on_her_own = false
	for pane: Pane in [_left, _right]:
		while pane.terrain.revision < revision or not pane.terrain.is_settled():
			await get_tree().process_frame
	print("Bob sees revision ", _right.terrain.revision)
	if DisplayServer.get_name() != "headless":
		await get_tree().create_timer(1).timeout
		RenderingServer.render_loop_enabled = true
		await RenderingServer.frame_post_draw
		get_viewport().get_texture().get_image().save_jpg(path, 0.82)
	get_tree().quit()
