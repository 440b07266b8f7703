@tool
extends RefCounted
## Keeps the ground solid around one point, from the level-0 chunks of one view.

const Chunk := preload("chunk.gd")
const Collision := preload("collision.gd")
const Origin := preload("origin.gd")

## A collider stays until it is this many radii away, so that pacing to and fro builds nothing.
const KEPT_RADII := 1.5

var _collision: Collision
var _origin: Origin
var _chunks: Dictionary[Vector4i, Chunk] = {}
var _solid: Dictionary[Vector4i, Chunk] = {}
## The chunks within the radius that are not solid yet, the nearest last.
var _missing: Array[Chunk] = []
var _is_planned := true

var _center := PackedFloat64Array([0, 0, 0])
var _radius := 0.0
## The ball in which the view has only level 0.
var _fine_center := PackedFloat64Array([0, 0, 0])
var _fine_radius := 0.0
## All ground this near to the centre is solid.
var _reach := 0.0


func _init(collision: Collision, origin: Origin) -> void:
	_collision = collision
	_origin = origin


func move(center: PackedFloat64Array, radius: float) -> void:
	_center = center
	_radius = radius
	_plan()


## How far from a point of the scene all ground is solid. It may be negative.
func clearance(point: Vector3) -> float:
	return _reach - point.distance_to(_origin.to_scene(_center))


func is_idle() -> bool:
	return _is_planned and _missing.is_empty()


## Does one step toward the missing colliders.
func step() -> void:
	if not _is_planned:
		_plan()
	elif _missing and _collision.build(_missing[-1], null):
		_make_solid(_missing[-1])
		_missing.pop_back()
		_measure()


## Does one step for a chunk of the next commit. Returns true once that chunk would leave no hole.
func prepare(chunk: Chunk) -> bool:
	if chunk.blocks.is_empty():
		return true
	# No body relies on ground beyond the reach, so the commit need not wait for it.
	if not chunk.collider and chunk.key not in _solid and _distance_to(chunk) >= _reach:
		return true
	var earlier: Chunk = _chunks.get(chunk.key)
	return _collision.build(chunk, earlier)


func apply(commit: Dictionary, is_edit: bool) -> void:
	var added: Array = commit.added
	var keys: Array = commit.removed + added.map(func(chunk: Chunk) -> Vector4i: return chunk.key)
	for key: Vector4i in keys:
		if is_edit and key in _solid:
			_collision.disturb(_solid[key])
		if key in _chunks:
			_let_go(_chunks[key])
			_chunks.erase(key)
	_fine_center = commit.position
	_fine_radius = commit.fine_radius
	for chunk: Chunk in added:
		if chunk.blocks.is_empty():
			continue
		_chunks[chunk.key] = chunk
		if chunk.collider:
			_make_solid(chunk)
		else:
			_reach = minf(_reach, _distance_to(chunk))
	_reach = minf(_reach, _fine_reach())
	_is_planned = false


## [param unapplied] are the chunks that [method prepare] may have seen.
func close(unapplied: Array) -> void:
	for chunk: Chunk in _chunks.values():
		_let_go(chunk)
	for chunk: Chunk in unapplied:
		_collision.release(chunk)


func _plan() -> void:
	var center := _origin.to_scene(_center)
	var distances: Dictionary[Chunk, float] = {}
	for chunk: Chunk in _chunks.values():
		var distance := chunk.distance_to(center, _origin)
		if distance < _radius and chunk.key not in _solid:
			distances[chunk] = distance
		elif chunk.collider and distance >= KEPT_RADII * _radius:
			_let_go(chunk)
	_missing = distances.keys()
	_missing.sort_custom(func(a: Chunk, b: Chunk) -> bool: return distances[a] > distances[b])
	_is_planned = true
	_measure()


func _measure() -> void:
	_reach = minf(_fine_reach(), _distance_to(_missing[-1]) if _missing else _radius)


func _fine_reach() -> float:
	return _fine_radius - _origin.to_scene(_center).distance_to(_origin.to_scene(_fine_center))


func _distance_to(chunk: Chunk) -> float:
	return chunk.distance_to(_origin.to_scene(_center), _origin)


func _make_solid(chunk: Chunk) -> void:
	_solid[chunk.key] = chunk
	_collision.set_solid(chunk, true)


func _let_go(chunk: Chunk) -> void:
	if _solid.erase(chunk.key):
		_collision.set_solid(chunk, false)
	_collision.release(chunk)
