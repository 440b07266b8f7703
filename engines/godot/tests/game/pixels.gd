extends "scenario.gd"
## Looks at what is drawn: a planet while its levels change, and then paint on a plane.

const VOID := Color.MAGENTA

var terrain: StreamedTerrain
var camera := Camera3D.new()


func play() -> void:
	root.size = Vector2i(200, 150)
	camera.environment = Environment.new()
	camera.environment.background_mode = Environment.BG_COLOR
	camera.environment.background_color = VOID
	camera.environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	camera.environment.ambient_light_color = Color.WHITE
	root.add_child(camera)
	terrain = add_terrain()
	terrain.frame_budget = 16
	await change_levels()
	await paint()


## The camera stands still, and sees only ground, while the target comes and goes.
func change_levels() -> void:
	var up := Vector3(1, -1, 0.5).normalized()
	var found := await result_of(terrain.ray(up * 2000, -up, 2000))
	var ground: Vector3 = found.hit.position
	camera.look_at_from_position(ground + up * 150, ground)
	var sun := DirectionalLight3D.new()
	camera.add_child(sun)
	sun.rotate_y(1.1)
	terrain.target = add_marker(ground + up * 300)
	await until(terrain.is_settled, "the view settles")
	terrain.fade_time = 0
	var popped := await worst_step(ground, ground + up * 300)
	terrain.fade_time = 1
	var faded := await worst_step(ground, ground + up * 300)
	print("the most that a frame changed: %f with no fade, %f with one" % [popped, faded])
	check(faded < popped / 3, "fading spreads a change over frames")
	sun.free()


## The largest share of pixels that changed from one frame to the next.
func worst_step(...places: Array) -> float:
	var worst := 0.0
	var last := await picture()
	for place: Vector3 in places:
		terrain.target.position = place
		var calm_frames := 0
		while calm_frames < 35:
			var next := await picture()
			worst = maxf(worst, changed_share(last, next))
			last = next
			calm_frames = calm_frames + 1 if terrain.is_settled() else 0
	return worst


func changed_share(last: Image, next: Image) -> float:
	var before := last.get_data().to_int32_array()
	var after := next.get_data().to_int32_array()
	var hole := Image.create_empty(1, 1, false, Image.FORMAT_RGBA8)
	hole.fill(VOID)
	check(not after.has(hole.get_data().decode_s32(0)), "no pixel shows the void")
	var changed := 0.0
	for index in after.size():
		changed += int(before[index] != after[index])
	return changed / after.size()


func paint() -> void:
	terrain.address = settings.plane_address
	terrain.target = null
	camera.look_at_from_position(Vector3(0, 5, 0), Vector3.ZERO, Vector3.FORWARD)
	var before := await settled_picture()
	check_color(before.get_pixel(5, 75), terrain.info.materials.grass.color)
	check_color(before.get_pixel(195, 75), terrain.info.materials.sand.color)

	var red := Image.create_empty(4, 4, false, Image.FORMAT_RGB8)
	red.fill(Color.RED)
	var stripes := Image.create_empty(64, 64, false, Image.FORMAT_RGBA8)
	stripes.fill(Color.BLUE)
	stripes.fill_rect(Rect2i(0, 0, 64, 32), Color.BLACK)
	terrain.textures = {
		"sand": ImageTexture.create_from_image(red),
		"grass": ImageTexture.create_from_image(stripes),
	}
	var textured := await settled_picture()
	check_color(textured.get_pixel(195, 75), Color.RED)
	check_color(textured.get_pixel(5, 55), Color.BLUE)
	check_color(textured.get_pixel(5, 95), Color.BLACK)
	var reds := range(200).map(func(x: int) -> float: return textured.get_pixel(x, 55).r)
	var blended := reds.filter(func(share: float) -> bool: return share > 0.1 and share < 0.9)
	check(blended.size() > 5, "the border is soft")

	terrain.shift_origin(Vector3(1001, 0, 1001))
	camera.position -= Vector3(1001, 0, 1001)
	var shifted := await settled_picture()
	check(shifted.compute_image_metrics(textured, false).mean < 0.5, "textures stay in place")
	terrain.hide()
	check_color((await settled_picture()).get_pixel(5, 75), VOID)


func check_color(seen: Color, wanted: Color) -> void:
	var error := seen - wanted
	check(Vector3(error.r, error.g, error.b).length() < 0.06, [seen, wanted])


func settled_picture() -> Image:
	terrain.fade_time = 0
	await frames(2)
	await until(terrain.is_settled, "the view settles")
	return await picture()
