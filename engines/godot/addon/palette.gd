@tool
extends RefCounted
## Makes the textures from which the shader takes each material's look.

const LARGEST_TEXTURE := 2048


## A pixel for each material's id. Its alpha is 1 more than the place of the material's name in
## [param textured], or else 0.
static func make_colors(materials: Dictionary, textured: Array) -> ImageTexture:
	var image := Image.create_empty(256, 1, false, Image.FORMAT_RGBA8)
	image.fill(Color(Color.GRAY, 0))
	for name: String in materials:
		var id: int = materials[name].id
		var color: Color = materials[name].color
		color.a8 = textured.find(name) + 1
		image.set_pixel(id, 0, color)
	return ImageTexture.create_from_image(image)


## Copies of the textures' images, by name, but for those that have none yet.
static func read_images(textures: Dictionary[String, Texture2D]) -> Dictionary[String, Image]:
	var images: Dictionary[String, Image] = {}
	for name in textures:
		var image := textures[name].get_image() if textures[name] else null
		if image and not image.is_empty():
			images[name] = image.duplicate()
	return images


## Changes the images, since a Texture2DArray's layers must be alike. Null if there are none.
static func make_layers(images: Array[Image]) -> Texture2DArray:
	if images.is_empty():
		return null
	if not images.all(_is_like.bind(images[0])):
		_make_alike(images)
	var layers := Texture2DArray.new()
	layers.create_from_images(images)
	return layers


static func _is_like(image: Image, first: Image) -> bool:
	var has_format := image.get_format() == first.get_format() and image.has_mipmaps()
	return has_format and image.get_size() == first.get_size()


static func _make_alike(images: Array[Image]) -> void:
	var size := 1
	for image in images:
		size = mini(maxi(size, image.get_width()), LARGEST_TEXTURE)
	for image in images:
		if image.decompress() if image.is_compressed() else OK:
			push_error("StreamedTerrain: give compressed textures one size and format, and mipmaps")
			image.set_data(1, 1, false, Image.FORMAT_L8, [128])
		image.clear_mipmaps()
		image.convert(Image.FORMAT_RGBA8)
		image.resize(size, size)
		image.generate_mipmaps()
