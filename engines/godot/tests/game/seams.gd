extends "scenario.gd"
## Adds each vertex to its chunk's place in 32 bits, as the GPU does, and looks for open edges.


func play() -> void:
	var terrain := add_terrain()
	terrain.target = add_marker(Vector3.UP * await height_at(terrain, Vector3.ZERO))
	await until(terrain.is_settled, "the view settles")
	var uses: Dictionary[Array, int] = {}
	var levels := {}
	for chunk: StreamedTerrain.Link.Chunk in terrain._views.scenery._shown.values():
		levels[chunk.key.w] = true
		var arrays := RenderingServer.mesh_surface_get_arrays(chunk.mesh, 0)
		var place := chunk.drawn_corner(terrain._origin)
		var points: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
		var indices: PackedInt32Array = arrays[Mesh.ARRAY_INDEX]
		for index in indices.size():
			var from := place + points[indices[index]]
			var to := place + points[indices[index + (1 if index % 3 < 2 else -2)]]
			if (from + to).distance_to(2 * terrain.target.position) < 1.8 * terrain.radius:
				var edge := [from, to] if from < to else [to, from]
				uses[edge] = uses.get(edge, 0) + (1 if from < to else -1)
	check(levels.size() > 2 and uses.size() > 10000, [levels, uses.size()])
	check(uses.values().count(0) == uses.size(), uses.size() - uses.values().count(0))
