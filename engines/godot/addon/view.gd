@tool
extends RefCounted
## One view: it follows a node, prepares each commit in small steps, and then applies it at once.

const Chunk := preload("chunk.gd")
const Footing := preload("footing.gd")
const Link := preload("link.gd")
const Origin := preload("origin.gd")
const Scenery := preload("scenery.gd")

## A body that waits for its ground stands still, so no move would send a refused view again.
const RETRY_MS := 1000

var footing: Footing
## The weight of the commits that wait.
var backlog := 0
## Of the last commit that was applied.
var revision := -1
var is_settled := false
## The instance id of the node for which its ground is ready, or 0.
var ready_id := 0
## Why the daemon does not follow the view, or an empty string.
var refusal := ""

var _id: int
var _link: Link
var _origin: Origin
## Null if the view is only for collision.
var _scenery: Scenery
var _commits: Array[Dictionary] = []
## How many of the first commit's chunks are prepared.
var _prepared := 0
## Empty until the view is sent.
var _position: PackedFloat64Array
var _settings: Array[float] = []
var _retry_at_ms := INF


func _init(id: int, link: Link, origin: Origin, own_footing: Footing, scenery: Scenery) -> void:
	_id = id
	_link = link
	_origin = origin
	footing = own_footing
	_scenery = scenery


## Sends the view if the point is [param stride] from the last one sent, or a setting has changed.
## The settings are the radius, near, the most bytes a second, and the collision radius.
func follow(point: Vector3, stride: float, settings: Array[float]) -> void:
	if Time.get_ticks_msec() >= _retry_at_ms:
		forget_sent()
	if settings == _settings and point.distance_to(_origin.to_scene(_position)) < stride:
		return
	_settings = settings
	_position = _origin.to_world(point)
	is_settled = false
	_link.send_view(_id, _position, settings[0], settings[1], settings[2])
	footing.move(_position, settings[3])


## Makes the next [method follow] send the view.
func forget_sent() -> void:
	_settings = []
	_retry_at_ms = INF


func retry_later() -> void:
	_retry_at_ms = minf(_retry_at_ms, Time.get_ticks_msec() + RETRY_MS)


func receive(commit: Dictionary) -> void:
	if commit.position == _position:
		refusal = ""
	_commits.append(commit)
	backlog += Link.weight_of(commit)


func is_busy() -> bool:
	return not _commits.is_empty() or not footing.is_idle()


## Takes a step toward solid ground, and one toward a commit. Returns whether it applied it.
func step() -> bool:
	footing.step()
	if not _commits:
		return false
	var added: Array = _commits[0].added
	if _prepared == added.size():
		# The solid ground may have grown since the first chunks were prepared.
		if not added.all(footing.prepare):
			return false
		_apply(_commits[0])
		return true
	var chunk: Chunk = added[_prepared]
	if chunk.surface:
		_scenery.prepare(chunk)
	elif footing.prepare(chunk):
		_prepared += 1
	return false


func close() -> void:
	var unapplied: Array = _commits[0].added if _commits else []
	footing.close(unapplied)
	if _position:
		# The last position may be one that the daemon refuses.
		_link.send_view(_id, [0, 0, 0], 0, 0, 0)


func _apply(commit: Dictionary) -> void:
	var is_edit: bool = commit.revision != revision
	footing.apply(commit, is_edit)
	if _scenery:
		_scenery.apply(commit, is_edit and revision >= 0)
	revision = commit.revision
	is_settled = commit.settled and commit.position == _position
	backlog -= Link.weight_of(commit)
	_commits.pop_front()
	_prepared = 0
