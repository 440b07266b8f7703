@tool
extends RefCounted
## The views of one connection: the target's, which is drawn, and one for each other body.

const Collision := preload("collision.gd")
const Footing := preload("footing.gd")
const Link := preload("link.gd")
const Origin := preload("origin.gd")
const Scenery := preload("scenery.gd")
const View := preload("view.gd")

## These are fractions of the collision radius. A view is sent again after each stride.
const STRIDE := 1.0 / 16
## The ground is ready for a node once it is solid this far around, until it is not half as far.
const READY_CLEARANCE := 0.5

var scenery: Scenery
var collision: Collision
var drawn: View
## The instance ids of the target and the bodies whose ground is ready.
var ready_ids: Dictionary[int, bool] = {}

## The node's settings, within the bounds of the token.
var radius := 0.0
var near := 0.0
var max_rate := 0.0
var collision_radius := 0.0

var _link: Link
var _origin: Origin
var _by_id: Dictionary[int, View] = {}
## The ids of the bodies' views, by the bodies' instance ids.
var _ids_by_body: Dictionary[int, int] = {}
var _last_id := Link.DRAWN_VIEW
## The node that each view follows, as an instance id.
var _followed: Dictionary[View, int] = {}
var _turn := 0


func _init(owner: Node3D, link: Link, origin: Origin) -> void:
	_link = link
	_origin = origin
	scenery = Scenery.new(owner.get_world_3d().scenario, origin)
	collision = Collision.new(owner, origin)
	drawn = View.new(Link.DRAWN_VIEW, link, origin, Footing.new(collision, origin), scenery)
	_by_id[Link.DRAWN_VIEW] = drawn


## Moves the views to their nodes, and starts and ends those of bodies. [param target] may be null.
func follow(target: Node3D, bodies: Array[Node3D]) -> void:
	_followed.clear()
	if target:
		_move(drawn, target, radius, near)
	else:
		drawn.ready_id = 0
	var earlier := _ids_by_body
	_ids_by_body = {}
	for body in bodies:
		if body != target and body.get_instance_id() in earlier:
			_ids_by_body[body.get_instance_id()] = earlier[body.get_instance_id()]
	# Views end first, since a token allows only so many.
	for body_id in earlier:
		if body_id not in _ids_by_body:
			_by_id[earlier[body_id]].close()
			_by_id.erase(earlier[body_id])
	for body in bodies:
		if body != target and collision_radius > 0:
			_move(_view_of(body), body, collision_radius, collision_radius)


func send_again() -> void:
	for view: View in _by_id.values():
		view.forget_sent()


func receive(commit: Dictionary) -> void:
	if commit.view in _by_id:
		_by_id[commit.view].receive(commit)


## Takes an event of the type refused or stopped. Returns whether it is news to the game.
func note_refusal(event: Dictionary) -> bool:
	var view: View = _by_id.get(event.view)
	if not view:
		return false
	view.retry_later()
	# A token with tighter bounds stops a view, but the next request may well be within them.
	if event.message == view.refusal or event.type == "stopped" and event.code == "unauthorized":
		return false
	view.refusal = event.message
	return true


func backlog() -> int:
	var weight := 0
	for view: View in _by_id.values():
		weight += view.backlog
	return weight


## Gives the busy views a step each in turn, until the deadline. Returns whether a commit was drawn.
func work(deadline_usec: int) -> bool:
	var busy := _by_id.values().filter(func(view: View) -> bool: return view.is_busy())
	var has_drawn := false
	while scenery.tidy() or collision.tidy() or busy:
		if busy:
			_turn += 1
			var view: View = busy[_turn % busy.size()]
			has_drawn = view.step() and view == drawn or has_drawn
			if not view.is_busy():
				busy.erase(view)
		if Time.get_ticks_usec() >= deadline_usec:
			break
	return has_drawn


func is_ground_ready(node: Node3D) -> bool:
	var point := node.global_position
	var own: View = _by_id[_ids_by_body.get(node.get_instance_id(), Link.DRAWN_VIEW)]
	if own.ready_id and _is_clear(own, point, true):
		return true
	if _followed.get(own) == node.get_instance_id():
		return false
	for view: View in _by_id.values():
		if view.ready_id and _is_clear(view, point, true):
			return true
	return false


## Returns the nodes whose ground has become ready, as true, or has ceased to be, as false.
func update_readiness() -> Dictionary[int, bool]:
	var earlier := ready_ids
	ready_ids = {}
	for view in _followed:
		var id := _followed[view]
		var node: Node3D = instance_from_id(id)
		view.ready_id = id if _is_clear(view, node.global_position, view.ready_id == id) else 0
		if view.ready_id:
			ready_ids[id] = true
	var changes: Dictionary[int, bool] = {}
	for id: int in earlier.merged(ready_ids):
		if (id in earlier) != (id in ready_ids):
			changes[id] = id in ready_ids
	return changes


func close() -> void:
	for view: View in _by_id.values():
		view.close()
	_by_id.clear()
	_followed.clear()
	scenery.close()
	while collision.tidy():
		pass


func _is_clear(view: View, point: Vector3, was_ready: bool) -> bool:
	var needed := collision_radius * READY_CLEARANCE * (0.5 if was_ready else 1.0)
	return needed > 0 and view.footing.clearance(point) >= needed


func _view_of(body: Node3D) -> View:
	if body.get_instance_id() not in _ids_by_body:
		_last_id += 1
		_ids_by_body[body.get_instance_id()] = _last_id
		_by_id[_last_id] = View.new(_last_id, _link, _origin, Footing.new(collision, _origin), null)
	return _by_id[_ids_by_body[body.get_instance_id()]]


func _move(view: View, node: Node3D, view_radius: float, view_near: float) -> void:
	_followed[view] = node.get_instance_id()
	var stride := STRIDE * (collision_radius if collision_radius > 0 else near)
	view.follow(node.global_position, stride, [view_radius, view_near, max_rate, collision_radius])
