extends "scenario.gd"
## A body lands, walks, drops into a pit, outlives a restart, and is teleported.

var terrain: StreamedTerrain
var walker: Walker


func play() -> void:
	terrain = add_terrain()
	var failures := record(terrain.failed, 1)
	var readies := record(terrain.ground_ready)
	var losses := record(terrain.ground_lost)
	walker = Walker.new(terrain, Vector3(0.3, await height_at(terrain, Vector3.ZERO) + 5, 0.3))
	root.add_child(walker)
	terrain.target = walker
	check(await terrain.ground_ready == walker, "the signal names the body")
	await land()
	await walk(300)
	await drop_into_a_pit()
	check(failures.is_empty(), failures)

	ask("stop")
	await until(func() -> bool: return not terrain.is_online, "offline")
	await frames(30)
	check(walker.is_on_floor(), "the ground stays while there is no daemon")
	ask("restart")
	await until(func() -> bool: return terrain.is_online, "online")
	await drop_into_a_pit()

	readies.clear()
	losses.clear()
	var far := walker.position + Vector3(5000, 0, -3000)
	walker.position = Vector3(far.x, await height_at(terrain, far) + 5, far.z)
	check(not terrain.is_ground_ready(walker), "a teleport is noticed at once")
	await terrain.wait_for_ground(walker)
	check(readies == [walker] and losses == [walker], [readies, losses])
	terrain.shift_origin(walker.position)
	walker.position = Vector3.ZERO
	check(terrain.is_ground_ready(walker), "a shift of the origin loses no ground")
	await land()
	await walk(40)


## On a slope a capsule touches the ground off its axis, so the height is taken where it touches.
func land() -> void:
	await frames(2)
	await until(walker.is_on_floor, "the body lands")
	await frames(10)
	var foot := walker.position + 0.5 * (Vector3.UP - walker.get_floor_normal())
	var error := foot.y - await height_at(terrain, foot)
	print("landed %.1f mm from the height" % (1000 * error))
	check(absf(error) < 0.01, error)


func walk(metres: float) -> void:
	var goal := walker.position.x + metres
	var commits := record(terrain.committed)
	while walker.position.x < goal:
		var next := walker.position.x + 5
		walker.heading = Vector3.RIGHT
		await until(func() -> bool: return walker.position.x > next, "the body walks")
		walker.heading = Vector3.ZERO
		var middle := walker.position + Vector3.UP
		check(not (await result_of(terrain.sample([middle]))).solid[0], ["buried", middle])
	await until(walker.is_on_floor, "the body stands")
	check(commits.size() > metres / 32, "levels changed on the way")


func drop_into_a_pit() -> void:
	var top := walker.position
	ask("dig", [terrain.to_world(top), 6])
	var has_dropped := func() -> bool: return walker.position.y < top.y - 4 and walker.is_on_floor()
	await until(has_dropped, "the body drops")
	await frames(20)
	var floor_height := await height_at(terrain, walker.position, walker.position.y + 1)
	check(absf(walker.position.y - floor_height) < 0.3, [walker.position, floor_height])
