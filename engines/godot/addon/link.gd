@tool
extends RefCounted
## Runs a libterrain client on a thread of its own, which also builds the chunks' buffers.
##
## Its public functions are for the main thread. Events are Dictionaries with one of these types:
## [codeblock lang=text]
## hello                   result
## connected, token_wanted
## offline, closed         code, message
## result                  call, result
## error                   call, code, message; the call is 0 if it answers none
## refused                 view, code, message; the daemon did not take a request for the view
## stopped                 view, code, message; the daemon has stopped sending the view
## changed                 watch, revision, min, max
## commit                  view, position, revision, fine_radius, settled, removed, added
## [/codeblock]

const Chunk := preload("chunk.gd")

## The id of the one view whose chunks get surfaces.
const DRAWN_VIEW := 0
## The thread stops reading while this many chunks and events wait for the main thread. The daemon
## then sends fewer commits, each up to date.
const MOST_WAITING := 128
## A new hello and the wish for a token do not end a poll, so they are noticed this late at most.
const POLL_MS := 250

var _native := TerrainNative.new()
var _thread := Thread.new()
var _resume := Semaphore.new()

# The mutex guards these.
var _mutex := Mutex.new()
var _commands: Array[Callable] = []
var _views: Dictionary[int, Array] = {}
var _events: Array[Dictionary] = []
var _queued_weight := 0
var _taken_weight := 0
var _is_resting := false
var _is_closing := false

# Only the thread uses these.
var _is_online := false
var _calls_by_request: Dictionary[int, int] = {}
var _requests_by_call: Dictionary[int, int] = {}
var _views_by_request: Dictionary[int, int] = {}


## Returns why it failed, or an empty string. After a success, [method close] must be called.
func open(address: String, token: String, authorities: String) -> String:
	var fault: String = _native.open(address, token, authorities)
	if not fault:
		_thread.start(_run)
	return fault


func close() -> void:
	_mutex.lock()
	_is_closing = true
	_mutex.unlock()
	_resume.post()
	_native.wake()
	_thread.wait_to_finish()


## Returns a PackedByteArray, or null if MessagePack has no form for some value.
func pack(arguments: Dictionary) -> Variant:
	return _native.pack(arguments)


## Has the thread run one of TerrainNative's send_ methods. Its event will carry [param call_id].
func send(call_id: int, method: StringName, arguments: Array) -> void:
	_command(_send.bind(call_id, method, arguments))


func cancel(call_id: int) -> void:
	_command(_cancel.bind(call_id))


func set_token(token: String) -> void:
	_command(_native.call.bind(&"set_token", token))


## Replaces any request for this view that the thread has yet to send.
func send_view(id: int, at: PackedFloat64Array, radius: float, near: float, rate: float) -> void:
	_mutex.lock()
	_views[id] = [id, at, radius, near, rate]
	_mutex.unlock()
	_native.wake()


## [param backlog] is the weight of the commits taken earlier that are not yet applied.
func take_events(backlog: int) -> Array[Dictionary]:
	_mutex.lock()
	var events := _events
	_events = []
	_taken_weight = backlog + _queued_weight
	_queued_weight = 0
	if _is_resting and _taken_weight < MOST_WAITING:
		_is_resting = false
		_resume.post()
	_mutex.unlock()
	return events


static func weight_of(event: Dictionary) -> int:
	return 1 + len(event.get("added", []))


func _command(command: Callable) -> void:
	_mutex.lock()
	_commands.append(command)
	_mutex.unlock()
	_native.wake()


func _run() -> void:
	while _wait_for_room():
		_run_commands()
		for event: Dictionary in _native.poll(POLL_MS, DRAWN_VIEW):
			_deliver(event)
			if event.type == "closed":
				return


## False once the link is closing.
func _wait_for_room() -> bool:
	_mutex.lock()
	_is_resting = _queued_weight + _taken_weight >= MOST_WAITING
	if _is_resting:
		_mutex.unlock()
		_resume.wait()
		_mutex.lock()
	var goes_on := not _is_closing
	_mutex.unlock()
	return goes_on


func _run_commands() -> void:
	_mutex.lock()
	var commands := _commands
	_commands = []
	# With no connection, every move would wait in libterrain as a request of its own.
	var views := _views.values() if _is_online else []
	if views:
		_views.clear()
	_mutex.unlock()
	for command in commands:
		command.call()
	for arguments: Array in views:
		var request: int = _native.callv(&"send_view", arguments)
		_views_by_request[request] = arguments[0]


func _send(call_id: int, method: StringName, arguments: Array) -> void:
	var request: int = _native.callv(method, arguments)
	_calls_by_request[request] = call_id
	_requests_by_call[call_id] = request


func _cancel(call_id: int) -> void:
	if call_id in _requests_by_call:
		_native.cancel(_requests_by_call[call_id])


## Puts the call or the view that an event answers into it.
func _name_requester(event: Dictionary) -> void:
	event["call"] = _calls_by_request.get(event.request, 0)
	if event.type == "error" and event.request in _views_by_request:
		event["type"] = "refused"
		event["view"] = _views_by_request[event.request]
	_calls_by_request.erase(event.request)
	_requests_by_call.erase(event.call)
	_views_by_request.erase(event.request)


func _deliver(event: Dictionary) -> void:
	if "request" in event:
		_name_requester(event)
	if event.type == "result" and event.call == 0:
		return
	if event.type == "connected" or event.type == "offline":
		_is_online = event.type == "connected"
	elif event.type == "commit":
		var added: Array = event.added
		event["added"] = added.map(Chunk.new)
	_mutex.lock()
	_events.append(event)
	_queued_weight += weight_of(event)
	_mutex.unlock()
