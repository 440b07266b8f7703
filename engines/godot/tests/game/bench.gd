extends "scenario.gd"
## Measures the main thread's time in each frame, while a body walks and another client digs.

const METRES := 300.0
const METRES_A_DIG := 20.0

var terrain: StreamedTerrain
## Milliseconds, a frame each.
var wall: Array[float] = []
var cpu: Array[float] = []
var whole_cpu: Array[float] = []

var _began_wall := 0
var _began_cpu := 0


func play() -> void:
	Engine.max_fps = 60
	# The tree calls these in order, so the terrain's frame runs between them.
	process_frame.connect(_begin)
	terrain = add_terrain()
	process_frame.connect(_end)
	var backend := add_terrain()
	backend.token = FileAccess.get_file_as_string(settings.token_file)
	backend.radius = 1
	backend.collision_radius = 0
	var walker := Walker.new(terrain, Vector3.UP * (await height_at(terrain, Vector3.ZERO) + 1))
	root.add_child(walker)
	terrain.target = walker
	var began := Time.get_ticks_msec()
	await terrain.wait_for_ground(walker)
	print("ground ready after %d ms" % (Time.get_ticks_msec() - began))
	await until(terrain.is_settled, "the view settles")
	print("settled after %d ms, with %s" % [Time.get_ticks_msec() - began, terrain.get_counts()])
	report("loading")

	walker.held_steps = 0
	walker.heading = Vector3.RIGHT
	for dig in int(METRES / METRES_A_DIG):
		await until(func() -> bool: return walker.position.x > (dig + 1) * METRES_A_DIG, "a walk")
		var center := walker.position + Vector3.BACK * 6
		backend.edit([{op = "subtract", kind = "sphere", center = center, radius = 3}])
	report("walking")
	print("the body waited for ground in %d steps" % walker.held_steps)


func report(stage: String) -> void:
	print("%s, %d frames: median, 99th percentile and worst, in ms" % [stage, wall.size()])
	var rows := {"add-on, wall": wall, "add-on, CPU": cpu, "whole frame, CPU": whole_cpu}
	for title: String in rows:
		var times: Array[float] = rows[title]
		times.sort()
		var figures := [times[int(0.5 * times.size())], times[int(0.99 * times.size())], times[-1]]
		print("  %-18s %6.2f %6.2f %6.2f" % ([title] + figures))
		times.clear()


func _begin() -> void:
	var now := _thread_nanoseconds()
	if _began_cpu:
		whole_cpu.append((now - _began_cpu) / 1e6)
	_began_cpu = now
	_began_wall = Time.get_ticks_usec()


func _end() -> void:
	if _began_cpu:
		wall.append((Time.get_ticks_usec() - _began_wall) / 1e3)
		cpu.append((_thread_nanoseconds() - _began_cpu) / 1e6)


## Linux brings this count up to date when the thread sleeps.
static func _thread_nanoseconds() -> int:
	OS.delay_usec(1)
	var counts := FileAccess.open("/proc/thread-self/schedstat", FileAccess.READ)
	return counts.get_line().get_slice(" ", 0).to_int()
