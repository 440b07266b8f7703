@tool
extends RefCounted
## The calls that wait for their replies.

const Conversion := preload("conversion.gd")
const Layouts := preload("layouts.gen.gd")
const Link := preload("link.gd")


class Call:
	signal finished(reply: TerrainReply)
	var method: String
	var deadline_ms: float


var _link: Link
var _conversion: Conversion
var _waiting: Dictionary[int, Call] = {}
var _last_id := 0


func _init(link: Link, conversion: Conversion) -> void:
	_link = link
	_conversion = conversion


## A call that fails in the next frame, so that its caller has time to await it.
static func refuse(code: String, message: String) -> Signal:
	var refused := Call.new()
	_fail_next_frame(refused, code, message)
	return refused.finished


func start(method: String, arguments: Dictionary, timeout: float) -> Signal:
	var converted: Dictionary = _conversion.to_protocol(arguments, Layouts.ARGUMENTS.get(method))
	var packed: Variant = _link.pack(converted)
	if packed == null:
		return refuse("bad_request", "%s: an argument has a type that the protocol lacks" % method)
	return start_native(method, &"send_call", [method, packed], timeout)


## [param sender] is one of TerrainNative's methods.
func start_native(method: String, sender: StringName, arguments: Array, timeout: float) -> Signal:
	var started := Call.new()
	started.method = method
	started.deadline_ms = Time.get_ticks_msec() + 1000 * timeout
	_last_id += 1
	_waiting[_last_id] = started
	_link.send(_last_id, sender, arguments)
	return started.finished


## Takes an event of the type result or error.
func finish(event: Dictionary) -> void:
	var finished: Call = _waiting.get(event.call)
	if not _waiting.erase(event.call):
		return
	var reply := TerrainReply.new()
	if event.type == "error":
		reply.code = event.code
		reply.message = event.message
	else:
		reply.raw = event.result
		reply.result = _conversion.to_godot(reply.raw, Layouts.RESULTS.get(finished.method))
	finished.finished.emit(reply)


## Fails the calls that are overdue. [param cause] is why there is no connection, or empty.
func expire(cause: String) -> void:
	var now := Time.get_ticks_msec()
	for id: int in _waiting.keys():
		if now >= _waiting[id].deadline_ms:
			_link.cancel(id)
			var message := "%s: no reply came in time" % _waiting[id].method
			_fail_next_frame(_waiting[id], "timed_out", message + (": " + cause if cause else ""))
			_waiting.erase(id)


func close(code: String, message: String) -> void:
	for each: Call in _waiting.values():
		_fail_next_frame(each, code, message)
	_waiting.clear()


# The connection keeps the call alive, so its caller resumes even if the node is freed meanwhile.
static func _fail_next_frame(failed: Call, code: String, message: String) -> void:
	var reply := TerrainReply.new()
	reply.code = code
	reply.message = message
	var tree: SceneTree = Engine.get_main_loop()
	if tree:
		tree.process_frame.connect(func() -> void: failed.finished.emit(reply), CONNECT_ONE_SHOT)
