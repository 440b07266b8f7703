extends RefCounted
## The place where the demo begins, on any world: a clearing that the world's spawn looks at.

## The rays make a square fan, with this many on each side of the middle one, this far apart.
const RAYS_ASIDE := 6
const RAY_SPACING := 0.08
## A clearing is open to the sky at these offsets, and its ground there is within MOST_RISE metres.
const CLEARING: Array[Vector3] = [
	Vector3.ZERO, Vector3(15, 0, 0), Vector3(-15, 0, 0), Vector3(0, 0, 15), Vector3(0, 0, -15)
]
const MOST_RISE := 3.0
## Rays that look for the ground start this high above a point.
const HEADROOM := 100.0

var _terrain: StreamedTerrain


## The terrain needs the read role, and must connect before the other functions are called.
func _init(terrain: StreamedTerrain) -> void:
	_terrain = terrain


## Away from a planet's centre, or else along y.
func up_at(point: Vector3) -> Vector3:
	var center: Vector3 = _spawn().get("center", point + Vector3.DOWN)
	return center.direction_to(point)


func upright_at(point: Vector3) -> Basis:
	return Basis(Quaternion(Vector3.UP, up_at(point)))


## Returns a point of the ground, or null if the spawn sees none.
func find() -> Variant:
	var hits := (await _cast(_fan(_spawn()))).filter(func(hit: Variant) -> bool: return hit != null)
	if hits.is_empty():
		return null
	# Ground of another material may stand for the sea.
	var grassy := hits.filter(func(hit: Dictionary) -> bool: return hit.material == "grass")
	var points := (grassy if grassy else hits).map(_position_of)
	var clearings := await _clearings_among(points)
	return _choose(clearings if clearings else points)


## The ground above or below a point, or the point itself if none is near.
func ground_at(point: Vector3) -> Vector3:
	var hits := await _cast([_ray_down_to(point)])
	return point if hits.is_empty() or hits[0] == null else hits[0].position


## Returns each ray's hit, or null for a miss. It is empty if the call fails.
func _cast(rays: Array) -> Array:
	var reply: TerrainReply = await _terrain.rays(rays)
	if not reply.ok:
		push_error(reply)
	var hits := []
	for result: Dictionary in reply.result.get("results", []):
		hits.append(result.hit)
	return hits


func _ray_down_to(point: Vector3) -> Array:
	return [point + HEADROOM * up_at(point), -up_at(point), HEADROOM + 2 * MOST_RISE]


func _fan(spawn: Dictionary) -> Array:
	var look: Vector3 = spawn.look
	var facing := Basis(Quaternion(Vector3.FORWARD, look))
	var rays := []
	for x in range(-RAYS_ASIDE, RAYS_ASIDE + 1):
		for y in range(-RAYS_ASIDE, RAYS_ASIDE + 1):
			var direction := facing * Vector3(x * RAY_SPACING, y * RAY_SPACING, -1)
			rays.append([spawn.position, direction.normalized(), spawn.radius])
	return rays


func _clearings_among(points: Array) -> Array:
	var rays := []
	for point: Vector3 in points:
		for offset in CLEARING:
			rays.append(_ray_down_to(point + upright_at(point) * offset))
	var hits := await _cast(rays)
	var clearings := points.duplicate()
	for index in hits.size():
		@warning_ignore("integer_division")
		var point: Vector3 = points[index / CLEARING.size()]
		var hit: Variant = hits[index]
		if hit == null or absf(_height_of(hit.position) - _height_of(point)) > MOST_RISE:
			clearings.erase(point)
	return clearings


## A third of the way from the lowest point to the highest, there is seldom a valley or a peak.
func _choose(points: Array) -> Vector3:
	var heights := points.map(_height_of)
	var wanted: float = heights.min() + (heights.max() - heights.min()) / 3
	var misses := heights.map(func(height: float) -> float: return absf(height - wanted))
	return points[misses.find(misses.min())]


func _height_of(point: Vector3) -> float:
	var center: Vector3 = _spawn().get("center", Vector3.ZERO)
	return up_at(point).dot(point - center)


static func _position_of(hit: Dictionary) -> Vector3:
	return hit.position


func _spawn() -> Dictionary:
	return _terrain.info.get("spawn", {})
