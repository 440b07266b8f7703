extends "scenario.gd"
## The game stalls, pauses and outruns its budget, on a plane, while another client edits.


func play() -> void:
	var terrain := add_terrain()
	var marker := add_marker(Vector3(0, 5, 0))
	terrain.target = marker
	await until(terrain.is_settled, "the view settles")
	var usual := terrain.get_counts()

	# Each of these edits changes 8 chunks, and the main thread takes none of them meanwhile.
	var revision: float = ask("edit_often", [200])
	await process_frame
	check(terrain.get_counts().waiting < 250, terrain.get_counts())
	paused = true
	await until(func() -> bool: return terrain.revision == revision, "a paused game catches up")
	paused = false

	terrain.frame_budget = 0
	for frame in 600:
		marker.position.x += 20
		await process_frame
		var counts := terrain.get_counts()
		check(counts.waiting < 128 + 2 * usual.chunks and counts.meshes < 4 * usual.chunks, counts)
	terrain.frame_budget = 1
	await until(terrain.is_settled, "the view settles again")
	var is_tidy := func() -> bool: return terrain.get_counts().meshes == terrain.get_counts().chunks
	await until(is_tidy, "old meshes are freed")
	check(terrain.get_counts().colliders < 30, terrain.get_counts())
