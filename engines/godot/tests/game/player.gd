extends "scenario.gd"
## A player whose token may only view, and not far. It is wrong at first, and then short-lived.


func play() -> void:
	var terrain := add_terrain()
	var failures := record(terrain.failed, 1)
	var marker := add_marker(Vector3(0, 5, 0))
	terrain.target = marker
	await until(func() -> bool: return failures.size() > 0, "no token is refused")
	terrain.token = "wrong"
	await until(func() -> bool: return failures.size() > 1, "a wrong token is refused")
	check(failures.all(func(code: String) -> bool: return code == "unauthorized"), failures)

	terrain.token = ask("grant", [6])
	terrain.token_wanted.connect(func() -> void: terrain.token = ask("grant", [3600]))
	await terrain.wait_for_ground(marker)
	failures.clear()
	var losses := record(terrain.ground_lost)
	await until(terrain.is_settled, "the view settles within the token's radius")
	var reply: TerrainReply = await terrain.height([Vector2.ZERO])
	check(reply.code == "unauthorized", reply)

	await until(func() -> bool: return terrain.info.player.expires_in > 100, "it is renewed")
	ask("dig", [[0, 0, 0], 4])
	await until(func() -> bool: return terrain.revision == 1, "the view goes on")
	check(losses.is_empty(), losses)

	var box: AABB = terrain.info.player.box
	failures.clear()
	marker.position.x = box.end.x + 50
	await until(func() -> bool: return "unauthorized" in failures, "it may not leave its box")
	marker.position.x = box.position.x + 10
	await terrain.wait_for_ground(marker)

	var scene := PackedScene.new()
	scene.pack(terrain)
	check(terrain.token not in var_to_str(scene), "a saved scene has no token")
