extends HBoxContainer
## Two players side by side. Each has a world and a connection of their own, so the one on the right
## sees a dig only because the daemon sends it.
##
## After "--" it takes the daemon's address and its edit token's file. With a third argument, it
## saves a picture there after a few digs, and quits.

const Digger := preload("digger.gd")
const Figure := preload("figure.gd")
const Pane := preload("pane.gd")
const Site := preload("site.gd")

const HEADING := PI / 2
const PICTURED_DIGS := 4

var _left := Pane.new("Ann digs.  WASD: walk   Space: jump   Click: dig   Right-click: build")
var _right := Pane.new("Bob watches, with a token that may only view.")
var _site := Site.new(_left.terrain)
## Its y is up at the site.
var _upright: Basis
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
	if not await _go_to_site():
		printerr("The world's spawn sees no ground to stand on")
		get_tree().quit(1)
		return
	_spawn_ann()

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
		var up := _site.up_at(_bob.position)
		_ann_for_bob.transform = _ann.transform
		_bob.look_at(Plane(up, _bob.position).project(_ann.position), up)
		_right.camera.look_at(_ann.position.lerp(_bob.position, 0.3) + 3 * up, up)


## Makes the site both panes' origin, and turns their skies to suit it. False if there is none.
func _go_to_site() -> bool:
	await _left.terrain.connected
	var found: Variant = await _site.find()
	if found == null:
		return false
	var point: Vector3 = found
	_upright = _site.upright_at(point)
	for pane: Pane in [_left, _right]:
		pane.terrain.shift_origin(point)
		pane.turn_sky(_upright)
	return true


func _spawn_ann() -> void:
	_ann.terrain = _left.terrain
	_ann.site = _site
	_ann.camera = _left.camera
	_ann.basis = _upright * Basis(Vector3.UP, HEADING)
	_ann.position = 0.1 * _upright.y
	_left.add_to_world(_ann)
	_left.terrain.target = _ann


func _spawn_bob() -> void:
	_bob.position = await _site.ground_at(_upright * Vector3(-2, 0, -12))
	_right.add_to_world(_bob)
	_right.add_to_world(_ann_for_bob)
	_right.terrain.target = _bob
	_right.camera.position = _bob.position + _upright * Vector3(-1, 8, -11)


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
