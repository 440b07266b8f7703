@tool
extends RefCounted
## The material that the chunks are drawn with, and the uniforms that the add-on sets in it.

const Origin := preload("origin.gd")
const Palette := preload("palette.gd")

const SHADER := preload("terrain.gdshader")

var material: Material

var _textured: Array[String] = []
var _layers: Texture2DArray


func set_textures(textures: Dictionary[String, Texture2D]) -> void:
	var images := Palette.read_images(textures)
	_textured = images.keys()
	_layers = Palette.make_layers(images.values())


## Makes the material anew. The game's own shader material is copied, so that the uniforms that are
## set here are never saved with it.
func rebuild(own: Material, materials: Dictionary, texture_size: float) -> void:
	if own and own is not ShaderMaterial:
		material = own
		return
	var shaded: ShaderMaterial = own.duplicate() if own else ShaderMaterial.new()
	if not shaded.shader:
		shaded.shader = SHADER
	shaded.set_shader_parameter(&"terrain_colors", Palette.make_colors(materials, _textured))
	shaded.set_shader_parameter(&"terrain_layers", _layers)
	shaded.set_shader_parameter(&"terrain_texture_size", texture_size)
	shaded.set_shader_parameter(&"terrain_delays", Vector2(0, 1))
	material = shaded


func can_fade() -> bool:
	return "terrain_delays" in _uniforms_of(material)


## A ShaderMaterial has no signal for a change that the inspector makes.
func copy_uniforms(own: Material) -> void:
	for uniform: String in _uniforms_of(own):
		if not uniform.begins_with("terrain_"):
			var value: Variant = (own as ShaderMaterial).get_shader_parameter(uniform)
			(material as ShaderMaterial).set_shader_parameter(uniform, value)


static func _uniforms_of(candidate: Material) -> Array:
	var shaded := candidate as ShaderMaterial
	if not shaded or not shaded.shader:
		return []
	var uniforms := shaded.shader.get_shader_uniform_list()
	return uniforms.map(func(uniform: Dictionary) -> String: return uniform.name)


## The value of the uniform terrain_texture_shift.
static func texture_shift(origin: Origin, size: float) -> Vector3:
	return Vector3(fposmod(origin.x, size), fposmod(origin.y, size), fposmod(origin.z, size)) / size
