extends "scenario.gd"
## The node leaves the tree, changes its address, is freed and quits, each with work under way.

var marker: Node3D


func play() -> void:
	marker = add_marker(Vector3(0, 5, 0))
	var terrain := await loaded_terrain()
	var replies := record(never_answered(terrain))
	root.remove_child(terrain)
	await frames(3)
	check(replies.size() == 1 and replies[0].code == "cancelled", replies)
	check(cast_down(marker.position).is_empty(), "the ground left with the node")
	var reply: TerrainReply = await terrain.stats()
	check(reply.code == "disconnected", reply)
	root.add_child(terrain)
	await terrain.wait_for_ground(marker)

	await change_address(terrain)
	var pending := never_answered(terrain)
	terrain.free()
	reply = await pending
	check(reply.code == "cancelled", reply)

	# Handlers may remove the node.
	for signal_name: StringName in [&"connected", &"committed", &"ground_ready"]:
		terrain = add_terrain()
		terrain.target = marker
		await Signal(terrain, signal_name)
		root.remove_child(terrain)
		terrain.queue_free()

	await frames(2)
	var objects := Performance.get_monitor(Performance.OBJECT_COUNT)
	(await loaded_terrain()).queue_free()
	await frames(2)
	check(Performance.get_monitor(Performance.OBJECT_COUNT) <= objects, "no object is left")
	never_answered(await loaded_terrain())


func change_address(terrain: StreamedTerrain) -> void:
	var failures := []
	terrain.failed.connect(func(_code: String, message: String) -> void: failures.append(message))
	for address: String in ["127.0.0.1:no", settings.closed_address]:
		failures.clear()
		terrain.address = address
		await until(func() -> bool: return failures.size() > 0, "a failure")
		check(address in failures[0], failures)
	terrain.call_timeout = 0.1
	var reply: TerrainReply = await terrain.stats()
	check(reply.code == "timed_out" and "refused" in reply.message, reply)
	terrain.call_timeout = 30

	terrain.address = settings.higher_address
	await terrain.wait_for_ground(marker)
	await frames(2)
	check(absf(cast_down(marker.position).position.y - 2.5) < 0.01, "the other world is solid")


func loaded_terrain() -> StreamedTerrain:
	var terrain := add_terrain()
	terrain.target = marker
	await terrain.wait_for_ground(marker)
	return terrain


func never_answered(terrain: StreamedTerrain) -> Signal:
	return terrain.sample([Vector3.ZERO], {min_revision = 99})
