extends "scenario.gd"
## Looks at far hills with MSAA, and at a finer picture of them without it.

const SIZE := Vector2i(320, 200)
const FINER := 3


func play() -> void:
	var camera := Camera3D.new()
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = Color.WHITE
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
	root.add_child(camera)
	var sun := DirectionalLight3D.new()
	sun.rotate_x(-PI / 3)
	root.add_child(sun)
	var terrain := add_terrain()
	terrain.frame_budget = 16
	terrain.fade_time = 0
	camera.position.y = await height_at(terrain, Vector3.ZERO) + 4
	await frames(2)
	await until(terrain.is_settled, "the view settles")

	var fine := await picture_with(SIZE * FINER, Viewport.MSAA_DISABLED)
	var smoothed := await picture_with(SIZE, Viewport.MSAA_4X)
	check(smoothed.get_pixel(0, SIZE.y - 1).b < 0.5, "the ground shows")
	for y in range(1, SIZE.y - 1):
		for x in range(1, SIZE.x - 1):
			var darkest := least_green(fine, Vector2i(x - 1, y - 1) * FINER)
			check(smoothed.get_pixel(x, y).g > darkest - 0.025, ["a dark dot at", x, y])


func picture_with(size: Vector2i, msaa: Viewport.MSAA) -> Image:
	root.size = size
	root.msaa_3d = msaa
	await frames(2)
	return await picture()


## The least in a square that three by three coarse pixels cover.
func least_green(fine: Image, corner: Vector2i) -> float:
	var least := 1.0
	for y in 3 * FINER:
		for x in 3 * FINER:
			least = minf(least, fine.get_pixel(corner.x + x, corner.y + y).g)
	return least
