extends "scenario.gd"
## The signals keep step with the ground and the connection, whatever the game changes.

var terrain: StreamedTerrain
var failures: Array
## The nodes for which ground_ready came last.
var grounded: Array[Node3D] = []


func play() -> void:
	terrain = add_terrain()
	failures = record(terrain.failed, 1)
	terrain.ground_ready.connect(note.bind(true))
	terrain.ground_lost.connect(note.bind(false))
	var a := add_marker(Vector3(0, 3, 0))
	var b := add_marker(Vector3(500, 3, 0))
	var c := add_marker(Vector3(900, 3, 0))
	await change_target(a, b)
	await wait_for_a_free_view(a, b, c)
	await lose_the_link(a, c)


func change_target(a: Node3D, b: Node3D) -> void:
	terrain.target = a
	await expect([a])
	terrain.target = b
	await expect([b])
	terrain.target = null
	await expect([])
	check(not terrain.is_ground_ready(b), "the function agrees with the signal")
	terrain.target = a
	await expect([a])


func wait_for_a_free_view(a: Node3D, b: Node3D, c: Node3D) -> void:
	terrain.token = ask("grant")
	await until(func() -> bool: return "player" in terrain.info, "the token is taken")
	terrain.bodies = [b]
	await expect([a, b])
	check(failures.is_empty(), "tighter bounds are no failure")
	terrain.bodies.append(c)
	await until(func() -> bool: return failures.size() > 0, "a third view is refused")
	terrain.bodies.erase(b)
	await expect([a, c])
	check(failures == ["unauthorized"], failures)

	terrain.bodies.append(b)
	b.free()
	await frames(2)
	check(terrain.bodies == [c], "a freed body leaves the list")


func lose_the_link(a: Node3D, c: Node3D) -> void:
	var ends := []
	terrain.disconnected.connect(func() -> void: ends.append(terrain.is_online))
	terrain.reconnect()
	await physics_frame
	check(grounded.is_empty() and ends == [false], "the game hears before the next physics step")
	await expect([a, c])

	failures.clear()
	ask("revoke")
	await until(func() -> bool: return "unauthorized" in failures, "a ban is not an outage")


func note(node: Node3D, is_ready: bool) -> void:
	check((node in grounded) != is_ready, "the signals take turns")
	grounded.erase(node)
	if is_ready:
		grounded.append(node)


func expect(nodes: Array[Node3D]) -> void:
	var is_so := func() -> bool: return len(grounded) == len(nodes) and nodes.all(grounded.has)
	await until(is_so, "the ground is ready for %s alone" % [nodes])
