extends "scenario.gd"
## Prints the first failure, or else that the ground is ready.


func play() -> void:
	var terrain := add_terrain()
	terrain.target = add_marker(Vector3(0, 5, 0))
	var outcomes := []
	terrain.failed.connect(func(_code: String, message: String) -> void: outcomes.append(message))
	terrain.ground_ready.connect(func(_body: Node3D) -> void: outcomes.append("ready"))
	await until(func() -> bool: return outcomes.size() > 0, "an outcome")
	print("OUTCOME ", outcomes[0])
