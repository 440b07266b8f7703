@tool
class_name StreamedTerrain
extends TerrainMethods
## Streams a terraind world: draws it around a target, and makes it solid around bodies.
##
## The node ignores its own transform. To move the world in the scene, set the origin.

## A connection is up, and [member info] describes the world.
signal connected
## The connection has ended. If it was lost, the ground stays while the node tries again.
signal disconnected
## Something went wrong that belongs to no call. It is printed if nothing is connected to this.
signal failed(code: String, message: String)
## The player's token will soon end, or was refused. Set [member token] to a new one.
signal token_wanted
## The ground is solid around the target or a body: at first, and again after a teleport.
signal ground_ready(body: Node3D)
## The target or a body can no longer rely on solid ground.
signal ground_lost(body: Node3D)
## The target's view has changed in this frame, and shows this revision.
signal committed(revision: int)
## An edit touched a box that [method watch] named.
signal changed(id: int, revision: int, box: AABB)

const Calls := preload("calls.gd")
const Conversion := preload("conversion.gd")
const Layouts := preload("layouts.gen.gd")
const Link := preload("link.gd")
const Look := preload("look.gd")
const Origin := preload("origin.gd")
const Views := preload("views.gd")

## The editor waits this long after a change, so that it does not try a half-typed address.
const TYPING_PAUSE_MS := 1500
## Below this many frames a second the budget grows with the frame, to keep up the streaming.
const SLOW_FRAME_RATE := 30.0

## HOST:PORT, or tls://HOST:PORT.
@export var address := "127.0.0.1:7373":
	set(value):
		if value != address:
			address = value
			reconnect()
## A PEM file of the authorities that a tls:// address trusts, in place of the system's.
@export_file("*.crt") var ca_file := "":
	set(value):
		if value != ca_file:
			ca_file = value
			reconnect()
## The node that the view follows. Without one, it follows the viewport's camera.
@export var target: Node3D
## How far the terrain is drawn.
@export_range(1, 20000, 1, "or_greater", "suffix:m") var radius := 1000.0
## How far the finest level reaches. Each further level reaches twice as far.
@export_range(1, 256, 1, "or_greater", "suffix:m") var near := 64.0
## Whether the editor shows the terrain around its camera.
@export var show_in_editor := true:
	set(value):
		show_in_editor = value
		if Engine.is_editor_hint():
			reconnect()

@export_group("Look")
## Textures by material name. A material without one has its colour.
@export var textures: Dictionary[String, Texture2D] = {}:
	set(value):
		_listen_to_textures(value)
		textures = value
		_note_new_textures()
## The metres after which a texture repeats.
@export_range(0.1, 64, 0.1, "or_greater", "suffix:m") var texture_size := 4.0:
	set(value):
		texture_size = value
		_is_look_stale = true
## A material in place of the add-on's.
@export var material: Material:
	set(value):
		material = value
		_is_look_stale = true
## How long a change of level takes to fade in.
@export_range(0, 2, 0.05, "suffix:s") var fade_time := 0.4:
	set(value):
		fade_time = value
		_is_look_stale = true
@export_flags_3d_render var render_layers := 1:
	set(value):
		render_layers = value
		_is_look_stale = true
@export var cast_shadows := true:
	set(value):
		cast_shadows = value
		_is_look_stale = true

@export_group("Collision")
## The nodes, besides the target, that need solid ground. Each takes a small view of its own.
## One that is freed leaves the list.
@export var bodies: Array[Node3D] = []
## How far the ground is solid around the target and each body. 0 turns collision off.
@export_range(0, 128, 1, "or_greater", "suffix:m") var collision_radius := 32.0
@export_flags_3d_physics var collision_layer := 1:
	set(value):
		collision_layer = value
		_configure_collision()
@export var physics_material: PhysicsMaterial:
	set(value):
		physics_material = value
		_configure_collision()

@export_group("Origin", "origin_")
## The point of the world that lies at the scene's (0, 0, 0).
@export var origin_x: float:
	get:
		return _origin.x
	set(value):
		set_origin(value, _origin.y, _origin.z)
@export var origin_y: float:
	get:
		return _origin.y
	set(value):
		set_origin(_origin.x, value, _origin.z)
@export var origin_z: float:
	get:
		return _origin.z
	set(value):
		set_origin(_origin.x, _origin.y, value)

@export_group("Limits")
## The main thread stops preparing chunks once it has spent this long on the terrain in a frame.
@export_range(0.1, 16, 0.1, "suffix:ms") var frame_budget := 0.8
## The most bytes a second for each view. 0 is no limit.
@export_range(0, 1000000, 1000, "or_greater", "suffix:B/s") var max_rate := 0.0
## A call fails with [code]timed_out[/code] after this long.
@export_range(1, 120, 1, "or_greater", "suffix:s") var call_timeout := 30.0

## The token to present. It is never saved. Setting a new one disturbs no view or call.
var token := "":
	set(value):
		var is_removed := value.is_empty() and not token.is_empty()
		token = value.strip_edges()
		if is_removed or not _link:
			reconnect()
		elif token:
			_link.set_token(token)
## The daemon's latest reply to [code]hello[/code], with positions in the scene's coordinates. It is
## empty before the first connection.
var info := {}
## Whether a connection is up.
var is_online := false
## The revision that the target's view shows, or -1 before its first commit.
var revision: int:
	get:
		return _views.drawn.revision if _views else -1

var _origin := Origin.new()
var _conversion := Conversion.new(_origin)
## What [member info] is converted from.
var _hello := {}
var _look := Look.new()
var _is_look_stale := true
var _are_textures_stale := true
var _last_frame_usec := 0
var _last_frame_seconds := 0.0
var _opens_at_ms := 0
## The last failure, until things go well again.
var _failure := TerrainReply.new()
## Whether it has failed for good, so that only [method reconnect] opens another link.
var _has_given_up := false
## The signals of a link that has closed. They wait for a frame in the tree, so that no handler runs
## inside a setter, or in a scene that is being freed.
var _owed_signals: Array[Callable] = []

# These are null while there is no link.
var _link: Link
var _calls: Calls
var _views: Views


func _notification(what: int) -> void:
	match what:
		NOTIFICATION_ENTER_TREE:
			# The tree's signals also come while the game is paused, as behind a loading screen.
			get_tree().process_frame.connect(_run_frame)
			get_tree().physics_frame.connect(_run_physics_frame)
		NOTIFICATION_EXIT_TREE:
			get_tree().process_frame.disconnect(_run_frame)
			get_tree().physics_frame.disconnect(_run_physics_frame)
		NOTIFICATION_EXIT_WORLD:
			_close("cancelled", "the node left the tree")
			_has_given_up = false
		NOTIFICATION_VISIBILITY_CHANGED:
			if _views:
				_views.scenery.set_visible(is_visible_in_tree())


func _get_configuration_warnings() -> PackedStringArray:
	var warnings := PackedStringArray()
	if not _failure.ok:
		warnings.append(_failure.message)
	if is_inside_tree() and global_transform != Transform3D.IDENTITY:
		warnings.append("The terrain ignores its transform. Set its origin instead.")
	return warnings


## Calls any of the daemon's methods by name. Await it to get a [TerrainReply].
func request(method: String, arguments: Dictionary = {}) -> Signal:
	return _calls.start(method, arguments, call_timeout) if _open() else _refuse()


## Asks for [signal changed] at each edit in the box, from now or else after the revision
## [param since]. A watch with the same id is replaced. Needs the read role.
func watch(box: AABB, id: int = 0, since: int = -1) -> Signal:
	var arguments := [id, _origin.to_world(box.position), _origin.to_world(box.end), since]
	if not _open():
		return _refuse()
	return _calls.start_native("watch", &"send_watch", arguments, call_timeout)


func unwatch(id: int = 0) -> Signal:
	if not _open():
		return _refuse()
	return _calls.start_native("unwatch", &"send_unwatch", [id], call_timeout)


## Whether the ground is solid around where the node is now. Move a body only while it is.
func is_ground_ready(node: Node3D) -> bool:
	return _views != null and _views.is_ground_ready(node)


## Await this after placing the target or a body. It returns at once if the ground is ready.
func wait_for_ground(node: Node3D) -> void:
	while is_instance_valid(node) and not (node.is_inside_tree() and is_ground_ready(node)):
		await (Engine.get_main_loop() as SceneTree).process_frame


## Whether the target's view has all its detail.
func is_settled() -> bool:
	return _views != null and _views.drawn.is_settled and not _views.drawn.is_busy()


## Moves the terrain at once. The game must move its own nodes to match.
func set_origin(x: float, y: float, z: float) -> void:
	_origin.x = x
	_origin.y = y
	_origin.z = z
	_take_hello(_hello)
	if _views:
		_views.scenery.place_chunks()
		_shift_textures()
		_configure_collision()


## Makes this point of the scene the origin. The game must subtract it from its nodes' positions.
func shift_origin(point: Vector3) -> void:
	set_origin(_origin.x + point.x, _origin.y + point.y, _origin.z + point.z)


## The world's x, y and z for a point of the scene, as 64-bit floats.
func to_world(point: Vector3) -> PackedFloat64Array:
	return _origin.to_world(point)


func to_scene(world_point: PackedFloat64Array) -> Vector3:
	return _origin.to_scene(world_point)


## Sets a uniform of the game's own shader, which is drawn with copies of [member material].
func set_shader_parameter(uniform: StringName, value: Variant) -> void:
	if material is ShaderMaterial:
		(material as ShaderMaterial).set_shader_parameter(uniform, value)
	_set_uniform(uniform, value)


## Drops the ground and the connection, fails the calls that wait, and starts again.
func reconnect() -> void:
	_close("cancelled", "the node is making a new connection")
	_has_given_up = false
	if Engine.is_editor_hint() and is_inside_tree():
		_opens_at_ms = Time.get_ticks_msec() + TYPING_PAUSE_MS


## Counts of chunks that are shown, meshes and colliders that exist, and chunks that wait.
func get_counts() -> Dictionary[String, int]:
	return {
		"chunks": _views.scenery.chunk_count() if _views else 0,
		"meshes": _views.scenery.mesh_count() if _views else 0,
		"colliders": _views.collision.collider_count() if _views else 0,
		"waiting": _views.backlog() if _views else 0,
	}


func _run_frame() -> void:
	var began := Time.get_ticks_usec()
	_emit_owed_signals()
	var is_held := Engine.is_editor_hint() and not show_in_editor
	if is_held or Time.get_ticks_msec() < _opens_at_ms or not _open():
		return
	# A signal's handler may close the link, so each step checks that it is still this one.
	var link := _link
	for event in link.take_events(_views.backlog()):
		_handle(event)
		if _link != link:
			return
	_calls.expire("" if is_online else _failure.message)
	_update_look()
	if info:
		_follow()
	_announce(_work(began))


## Returns whether a commit was drawn.
func _work(began_usec: int) -> bool:
	var seconds := (began_usec - _last_frame_usec) / 1e6
	# It takes two slow frames to raise the budget, so that one hitch does not cause another.
	var slowness := maxf(1, minf(seconds, _last_frame_seconds) * SLOW_FRAME_RATE)
	var budget := 1000 * frame_budget * slowness
	_last_frame_usec = began_usec
	_last_frame_seconds = seconds
	# Many bodies or replies may have used the budget up. The chunks still get half of it.
	var deadline := maxf(began_usec + budget, Time.get_ticks_usec() + budget / 2)
	var has_drawn := _views.work(int(deadline))
	_views.scenery.advance(seconds)
	return has_drawn


func _run_physics_frame() -> void:
	_emit_owed_signals()
	if _views:
		_views.collision.wake_bodies()


## Returns whether there is a link.
func _open() -> bool:
	if _link or _has_given_up or not is_inside_tree():
		return _link != null
	var link := Link.new()
	var fault := _open_link(link)
	if fault:
		_has_given_up = true
		_report("bad_request", fault)
		return false
	_link = link
	_calls = Calls.new(link, _conversion)
	_views = Views.new(self, link, _origin)
	_views.scenery.set_visible(is_visible_in_tree())
	_failure = TerrainReply.new()
	_is_look_stale = true
	_last_frame_usec = Time.get_ticks_usec()
	_configure_collision()
	return true


## Returns why it failed, or an empty string.
func _open_link(link: Link) -> String:
	# In an exported game the file is inside the pack, where only Godot can read it.
	var authorities := FileAccess.get_file_as_string(ca_file) if ca_file else ""
	if ca_file and not authorities:
		return "ca_file: %s is missing or empty" % ca_file
	if Engine.is_editor_hint() and not token:
		return link.open(address, OS.get_environment("TERRAIN_TOKEN").strip_edges(), authorities)
	return link.open(address, token, authorities)


func _close(code: String, message: String) -> void:
	if not _link:
		return
	if is_online:
		_owed_signals.append(disconnected.emit)
	for id in _views.ready_ids:
		_owed_signals.append(_emit_readiness.bind(id, false))
	_views.close()
	_calls.close(code, message)
	_link.close()
	_views = null
	_calls = null
	_link = null
	_take_hello({})
	is_online = false


func _emit_owed_signals() -> void:
	while _owed_signals and is_inside_tree():
		var emit: Callable = _owed_signals.pop_front()
		emit.call()


func _refuse() -> Signal:
	if _has_given_up:
		return Calls.refuse(_failure.code, _failure.message)
	return Calls.refuse("disconnected", "the node is not in the tree")


func _handle(event: Dictionary) -> void:
	var code: String = event.get("code", "")
	var message: String = event.get("message", "")
	match event.type:
		"commit":
			_views.receive(event)
		"result", "error" when event.call != 0:
			_calls.finish(event)
		"error":
			_report(code, message)
		"refused", "stopped":
			if _views.note_refusal(event):
				_report(code, message)
		"hello":
			var earlier: Dictionary = info.get("materials", {})
			_take_hello(event.result)
			_is_look_stale = _is_look_stale or info.materials != earlier
			_views.send_again()
		"connected":
			is_online = true
			_clear_failure()
			connected.emit()
		"offline":
			_go_offline(code, message)
		"closed":
			_close(code, message)
			_has_given_up = true
			_report(code, message)
		"token_wanted":
			token_wanted.emit()
		"changed":
			changed.emit(event.watch, event.revision, _origin.box_to_scene(event.min, event.max))


func _take_hello(hello: Dictionary) -> void:
	_hello = hello
	info = _conversion.to_godot(hello, Layouts.RESULTS.hello)


func _go_offline(code: String, message: String) -> void:
	var was_online := is_online
	is_online = false
	if was_online:
		disconnected.emit()
	_report(code, message)


## The same failure twice in a row is reported once.
func _report(code: String, message: String) -> void:
	if message == _failure.message:
		return
	_failure.code = code
	_failure.message = message
	if Engine.is_editor_hint():
		update_configuration_warnings()
	elif not failed.has_connections():
		push_warning("StreamedTerrain: %s" % _failure)
	failed.emit(code, message)


func _clear_failure() -> void:
	if is_online and not _failure.ok:
		_failure = TerrainReply.new()
		update_configuration_warnings()


func _follow() -> void:
	var bounds: Dictionary = info.get("player", {})
	var most_radius: float = bounds.get("max_radius", INF)
	var most_near: float = bounds.get("max_near", INF)
	var solid := 0.0 if Engine.is_editor_hint() else collision_radius
	_views.radius = minf(maxf(radius, solid), most_radius)
	_views.near = minf(maxf(near, solid), most_near)
	_views.collision_radius = minf(solid, minf(most_radius, most_near))
	_views.max_rate = max_rate
	var present: Array[Node3D] = []
	present.assign(bodies.filter(_is_placed))
	if present.size() < bodies.size() and not Engine.is_editor_hint():
		bodies.assign(bodies.filter(is_instance_valid))
	_views.follow(_followed_node(), present)


func _followed_node() -> Node3D:
	var node: Variant = target
	if Engine.is_editor_hint():
		var editor := Engine.get_singleton(&"EditorInterface")
		var viewport: Viewport = editor.call(&"get_editor_viewport_3d")
		node = viewport.get_camera_3d()
	elif not is_instance_valid(node) and DisplayServer.get_name() != "headless":
		node = get_viewport().get_camera_3d()
	return node if _is_placed(node) else null


static func _is_placed(node: Variant) -> bool:
	if not is_instance_valid(node):
		return false
	var placed: Node3D = node
	return placed.is_inside_tree() and placed.global_position.is_finite()


func _announce(has_drawn: bool) -> void:
	var readiness := _views.update_readiness()
	if has_drawn:
		_clear_failure()
		committed.emit(_views.drawn.revision)
	for id in readiness:
		_emit_readiness(id, readiness[id])


func _emit_readiness(id: int, is_ready: bool) -> void:
	if is_instance_id_valid(id):
		(ground_ready if is_ready else ground_lost).emit(instance_from_id(id))


func _update_look() -> void:
	if _are_textures_stale:
		_look.set_textures(textures)
	if _are_textures_stale or _is_look_stale:
		var materials: Dictionary = info.get("materials", {})
		_look.rebuild(material, materials, texture_size)
		var seconds := fade_time if _look.can_fade() else 0.0
		_views.scenery.configure(_look.material, seconds, render_layers, cast_shadows)
		_shift_textures()
	elif Engine.is_editor_hint():
		_look.copy_uniforms(material)
	_are_textures_stale = false
	_is_look_stale = false


func _shift_textures() -> void:
	_set_uniform(&"terrain_texture_shift", Look.texture_shift(_origin, texture_size))


func _set_uniform(uniform: StringName, value: Variant) -> void:
	if _look.material is ShaderMaterial:
		(_look.material as ShaderMaterial).set_shader_parameter(uniform, value)
	if _views:
		_views.scenery.set_fading_uniform(uniform, value)


## A texture such as a NoiseTexture2D gets its image late.
func _listen_to_textures(next: Dictionary[String, Texture2D]) -> void:
	for texture: Texture2D in textures.values():
		if texture and texture.changed.is_connected(_note_new_textures):
			texture.changed.disconnect(_note_new_textures)
	for texture: Texture2D in next.values():
		if texture and not texture.changed.is_connected(_note_new_textures):
			texture.changed.connect(_note_new_textures)


func _note_new_textures() -> void:
	_are_textures_stale = true


func _configure_collision() -> void:
	if _views:
		_views.collision.configure(collision_layer, physics_material)
