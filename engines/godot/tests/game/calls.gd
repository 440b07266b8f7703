extends "scenario.gd"
## Calls on a plane at 0.5 m, with an origin that a Vector3 could not hold.

const ORIGIN: PackedFloat64Array = [8000000.125, -100.0, -9000000.0625]
const GROUND := 100.5

var terrain: StreamedTerrain


func play() -> void:
	terrain = add_terrain()
	terrain.set_origin(ORIGIN[0], ORIGIN[1], ORIGIN[2])
	await query()
	await change()
	await fail()
	check(terrain.info.role == "edit" and terrain.info.materials.rock.color is Color, terrain.info)


func query() -> void:
	var reply: TerrainReply = await terrain.ray(Vector3(1.001, 110, 2), Vector3.DOWN, 50)
	var hit: Dictionary = reply.result.hit
	check(is_near(hit.position, Vector3(1.001, GROUND, 2)) and is_near(hit.normal, Vector3.UP), hit)
	check(absf(reply.raw.hit.position[0] - 8000001.126) < 1e-5, reply.raw)

	var rows := [[Vector3(0, 110, 0), Vector3.DOWN, 50], [Vector3(0, 110, 0), Vector3.UP, 50]]
	var found := await result_of(terrain.rays(rows))
	check(is_near(found.results[0].hit.position, Vector3.UP * GROUND), found)
	check(found.results[1].hit == null, found)

	var turned := Basis(Vector3.FORWARD, PI / 2)
	var crate := {kind = "box", center = Vector3(0, 104, 0), half_size = Vector3(2, 1, 1)}
	var options := {mode = &"spans", shapes = [crate.merged({rotation = turned})]}
	found = await result_of(terrain.ray(Vector3(0, 110, 0), Vector3.DOWN, 9, options))
	check(len(found.spans) == 1 and Vector2(4, 8).distance_to(found.spans[0]) < 0.01, found)

	found = await result_of(terrain.height(PackedVector2Array([Vector2(3, 4)]), {below = 101}))
	check(absf(found.heights[0] - GROUND) < 1e-6, found)
	found = await result_of(terrain.height([Vector2(3, 4)], {below = 100}))
	check(found.heights == [null], found)
	# Plain numbers are the world's coordinates.
	found = await result_of(terrain.sample([Vector3(0, 100, 0), Vector3i(0, 101, 0), [0, 0, 0]]))
	check(found.solid == [true, false, true], found)
	found = await result_of(terrain.sweep(Vector3(0, 110, 0), Vector3.DOWN, 50, 1))
	check(absf(found.hit.t - 8.5) < 0.01, found)
	check(len(await result_of(terrain.request("stats"))) > 0, "a call by name")


func change() -> void:
	var changes := []
	terrain.changed.connect(func(...arguments: Array) -> void: changes.append(arguments))
	await result_of(terrain.watch(AABB(Vector3(-20, 80, -20), Vector3.ONE * 40), 7))
	var center := Vector3(0, GROUND, 0)
	var brush := {op = "subtract", kind = "sphere", center = center, radius = 3}
	var dug := await result_of(terrain.edit([brush], {tag = "Zoë"}))
	check(dug.revision == 1 and len(dug.removed) > 0, dug)
	check(brush.center == center, "the caller's arguments stay as they were")
	await until(func() -> bool: return changes.size() > 0, "the watch reports")
	var box: AABB = changes[0][2]
	check(changes[0][0] == 7 and changes[0][1] == 1 and box.has_point(center), changes)
	await result_of(terrain.unwatch(7))

	var entry: Dictionary = (await result_of(terrain.log())).entries[0]
	check(entry.tag == "Zoë" and entry.brushes[0].center == center, entry)
	var low := terrain.to_scene([7999996, -4, -9000004])
	var prefab := await result_of(terrain.copy(low, low + Vector3.ONE * 8))
	var paste := {op = "paste", data = prefab.data, at = low + Vector3.BACK * 20}
	await result_of(terrain.edit([paste]))
	check(await height_at(terrain, Vector3.BACK * 20) < GROUND - 2, "the pit was pasted")
	await result_of(terrain.revert({revisions = [1]}))
	check(absf(await height_at(terrain, center) - GROUND) < 1e-6, "the pit was filled")

	var pending := terrain.ray(Vector3(0, 110, 0), Vector3.DOWN, 50)
	var spawn_y: float = terrain.info.spawn.position.y
	terrain.shift_origin(Vector3(0, 100, 0))
	check(is_equal_approx(terrain.info.spawn.position.y, spawn_y - 100), "info follows the origin")
	var late := await result_of(pending)
	check(is_near(late.hit.position, Vector3(0, 0.5, 0)), "a result has the origin of its arrival")


func fail() -> void:
	await refused(terrain.ray(Vector3.ZERO, Vector3.ZERO, 1), "bad_request", "direction")
	await refused(terrain.request("dance"), "unknown_method", "dance")
	await refused(terrain.request("view"), "bad_request", "view")
	await refused(terrain.sample([root]), "bad_request", "type")
	var endless := []
	endless.append(endless)
	await refused(terrain.sample(endless), "bad_request", "type")
	endless.clear()
	terrain.call_timeout = 0.2
	await refused(terrain.sample([Vector3.ZERO], {min_revision = 99}), "timed_out", "sample")
	terrain.call_timeout = 30
	await result_of(terrain.sample([Vector3.ZERO]))


func refused(request: Signal, code: String, cause: String) -> void:
	var reply: TerrainReply = await request
	check(not reply.ok and reply.code == code and cause in reply.message, reply)


static func is_near(a: Vector3, b: Vector3) -> bool:
	return a.distance_to(b) < 1e-4
