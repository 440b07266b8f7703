extends "scenario.gd"
## A server with no target keeps the ground solid around several bodies, on a plane at 0.5 m.


func play() -> void:
	var terrain := add_terrain()
	terrain.collision_layer = 5
	var balls: Array[RigidBody3D] = []
	for at: Vector3 in [Vector3(0, 3, 0), Vector3(12, 3, 0), Vector3(900, 3, -700)]:
		balls.append(add_ball(at))
		terrain.bodies.append(balls[-1])
	terrain.ground_ready.connect(func(ball: RigidBody3D) -> void: ball.freeze = false)
	for ball in balls:
		await until(func() -> bool: return ball.sleeping and ball.position.y < 2, "a ball sleeps")
		check(absf(ball.position.y - 1) < 0.03, ball.position)
	check(terrain.get_counts().meshes == 0, "nothing is drawn")
	check(cast_down(Vector3(5, 9, 5)).collider == terrain, "a hit names the node")
	check(cast_down(Vector3(400, 9, 5)).is_empty(), "ground far from every body is not solid")

	# The server judges a shot, and digs where it lands.
	var shot := await result_of(terrain.ray(Vector3(900, 9, -700), Vector3.DOWN, 50))
	var crater := {op = "subtract", kind = "sphere", center = shot.hit.position, radius = 4}
	await result_of(terrain.edit([crater]))
	await until(func() -> bool: return balls[2].position.y < -2, "a sleeping ball wakes and drops")
	check(balls[2].position.y > -4, "it stays in the crater")

	# Two views share the ground here.
	ask("dig", [[12, 0, 0], 4])
	await until(func() -> bool: return balls[1].position.y < -2, "the second ball drops")
	balls[1].free()
	await frames(20)
	check(absf(cast_down(Vector3(5, 9, 5)).position.y - 0.5) < 0.01, "the other body keeps it")

	balls[0].free()
	terrain.bodies.clear()
	await until(func() -> bool: return terrain.get_counts().colliders == 0, "colliders are freed")


func add_ball(at: Vector3) -> RigidBody3D:
	var collider := CollisionShape3D.new()
	collider.shape = SphereShape3D.new()
	var ball := RigidBody3D.new()
	ball.add_child(collider)
	ball.position = at
	ball.freeze = true
	ball.collision_mask = 4
	root.add_child(ball)
	return ball
