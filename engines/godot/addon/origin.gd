@tool
extends RefCounted
## The point of the world that lies at the scene's (0, 0, 0).
##
## A Vector3 has 32-bit items and a float has 64 bits, so world positions are arrays of floats.

var x := 0.0
var y := 0.0
var z := 0.0


func to_world(point: Vector3) -> PackedFloat64Array:
	return [point.x + x, point.y + y, point.z + z]


func to_scene(point: PackedFloat64Array) -> Vector3:
	return Vector3(point[0] - x, point[1] - y, point[2] - z)


func box_to_scene(low: PackedFloat64Array, high: PackedFloat64Array) -> AABB:
	return AABB(to_scene(low), to_scene(high) - to_scene(low))
