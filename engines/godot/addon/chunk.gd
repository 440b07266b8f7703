@tool
extends RefCounted
## One chunk of a view. The link's thread makes it, and hands it to the main thread.

const Collider := preload("collider.gd")
const Origin := preload("origin.gd")

## Its x, y and z, and its level as w.
var key: Vector4i
var etag: String
## The low corner, in the world.
var corner: PackedFloat64Array
var width: float
## A power of two. The corner and the vertices are whole multiples of it.
var grid: float
## The buffers to draw, until they are uploaded.
var surface: Dictionary
## The triangles to collide with, block by block. Only level 0 has them.
var blocks: Array

var mesh: RID
var instance: RID
## While it fades in, when that began, by the scenery's clock.
var shown_at := -INF

var collider: Collider


func _init(parts: Dictionary) -> void:
	key = parts.key
	etag = parts.etag
	corner = parts.corner
	width = parts.width
	grid = parts.grid
	surface = parts.get("surface", {})
	blocks = parts.get("blocks", [])


## Where to draw it. The origin is rounded to the grid too, so the 32-bit sums stay exact.
func drawn_corner(origin: Origin) -> Vector3:
	var x := corner[0] - snappedf(origin.x, grid)
	var y := corner[1] - snappedf(origin.y, grid)
	return Vector3(x, y, corner[2] - snappedf(origin.z, grid))


func box(origin: Origin) -> AABB:
	return AABB(origin.to_scene(corner), Vector3.ONE * width)


## The metres from a point of the scene to the chunk's cube.
func distance_to(point: Vector3, origin: Origin) -> float:
	var low := origin.to_scene(corner)
	return point.distance_to(point.clamp(low, low + Vector3.ONE * width))
