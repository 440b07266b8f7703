extends SubViewportContainer
## One player's half of the window: a world with terrain, a sky and a camera.

const HAZE := Color(0.72, 0.8, 0.88)

var terrain := StreamedTerrain.new()
var camera := Camera3D.new()

var _viewport := SubViewport.new()
var _light := _sun()


func _init(caption: String) -> void:
	stretch = true
	size_flags_horizontal = SIZE_EXPAND_FILL
	_viewport.own_world_3d = true
	_viewport.scaling_3d_scale = 2
	add_child(_viewport)

	terrain.radius = 1500
	terrain.texture_size = 12
	terrain.textures = {
		"grass": _mottled(Color(0.27, 0.4, 0.14), Color(0.46, 0.56, 0.24)),
		"dirt": _mottled(Color(0.3, 0.2, 0.12), Color(0.52, 0.39, 0.25)),
		"rock": _mottled(Color(0.3, 0.29, 0.28), Color(0.6, 0.58, 0.55)),
	}
	camera.fov = 60
	camera.environment = _outdoors()
	for node: Node in [terrain, camera, _light, _label(caption)]:
		add_to_world(node)


func add_to_world(node: Node) -> void:
	_viewport.add_child(node)


## Turns the sky and the sun, for a place where up is not along y.
func turn_sky(upright: Basis) -> void:
	camera.environment.sky_rotation = upright.get_euler()
	_light.basis = upright * _light.basis


static func _mottled(dark: Color, light: Color) -> Texture2D:
	var noise := FastNoiseLite.new()
	noise.frequency = 0.015
	noise.fractal_octaves = 6
	noise.fractal_gain = 0.9
	var texture := NoiseTexture2D.new()
	texture.noise = noise
	texture.seamless = true
	texture.color_ramp = Gradient.new()
	texture.color_ramp.colors = [dark, light]
	return texture


static func _outdoors() -> Environment:
	var sky := ProceduralSkyMaterial.new()
	sky.sky_top_color = Color(0.3, 0.5, 0.85)
	sky.sky_horizon_color = HAZE
	sky.ground_horizon_color = HAZE
	sky.ground_bottom_color = HAZE
	var environment := Environment.new()
	environment.background_mode = Environment.BG_SKY
	environment.sky = Sky.new()
	environment.sky.sky_material = sky
	environment.ambient_light_source = Environment.AMBIENT_SOURCE_COLOR
	environment.ambient_light_color = HAZE
	environment.ambient_light_energy = 0.35
	environment.fog_enabled = true
	environment.fog_light_color = HAZE
	environment.fog_density = 0.0007
	environment.fog_sky_affect = 0
	return environment


static func _sun() -> DirectionalLight3D:
	var sun := DirectionalLight3D.new()
	sun.rotation_degrees = Vector3(-35, 150, 0)
	sun.light_energy = 0.55
	sun.shadow_enabled = true
	return sun


static func _label(caption: String) -> Label:
	var label := Label.new()
	label.text = caption
	label.position = Vector2(12, 8)
	label.add_theme_constant_override(&"outline_size", 5)
	return label
