@tool
extends RefCounted
## Draws the chunks of one view, and fades from each commit to the next.
##
## Each pixel has a fixed delay, from none to the whole fade, and shows the chunks that the view had
## that long ago. So every pixel shows one whole commit, and a fade cannot open a crack.

const Chunk := preload("chunk.gd")
const Origin := preload("origin.gd")

const SURFACE_FORMAT := (
	RenderingServer.ARRAY_FORMAT_VERTEX
	| RenderingServer.ARRAY_FORMAT_NORMAL
	| RenderingServer.ARRAY_FORMAT_TANGENT
	| RenderingServer.ARRAY_FORMAT_COLOR
	| RenderingServer.ARRAY_FORMAT_INDEX
	| RenderingServer.ARRAY_FLAG_FORMAT_VERSION_2
)
## A dig should show promptly, so fades run this much faster until it has.
const EDIT_HASTE := 4.0
## A slow frame advances a fade by no more than these seconds, or it would show as a pop.
const LONGEST_STEP := 1.0 / 30


## The fading chunks that were shown and removed at the same times. They share a material.
class Fade:
	var shown_at: float
	var removed_at: float
	var material: ShaderMaterial
	var chunks: Dictionary[Chunk, bool] = {}


var _scenario: RID
var _origin: Origin
var _material: Material
var _fade_seconds := 0.0
var _layers := 1
var _shadows := RenderingServer.SHADOW_CASTING_SETTING_ON
var _is_visible := true

var _shown: Dictionary[Vector4i, Chunk] = {}
## Every chunk that has an instance, and whether that is to be seen.
var _uploaded: Dictionary[Chunk, bool] = {}
var _unused: Array[Chunk] = []
var _fades: Dictionary[Array, Fade] = {}
## It counts whole fades.
var _clock := 0.0
var _hurry_until := 0.0


func _init(scenario: RID, origin: Origin) -> void:
	_scenario = scenario
	_origin = origin


## [param fade_seconds] must be 0 unless the material's shader can fade.
func configure(material: Material, fade_seconds: float, layers: int, casts_shadows: bool) -> void:
	_fade_seconds = fade_seconds
	_layers = layers
	_shadows = (
		RenderingServer.SHADOW_CASTING_SETTING_ON
		if casts_shadows
		else RenderingServer.SHADOW_CASTING_SETTING_OFF
	)
	_end_fades(INF)
	_material = material
	for chunk in _uploaded:
		_configure(chunk)


func set_visible(is_visible: bool) -> void:
	_is_visible = is_visible
	for chunk in _uploaded:
		RenderingServer.instance_set_visible(chunk.instance, is_visible and _uploaded[chunk])


## Call it when the origin has moved.
func place_chunks() -> void:
	for chunk in _uploaded:
		_place(chunk)


## Sets a uniform in the copies of the material that fading chunks have.
func set_fading_uniform(uniform: StringName, value: Variant) -> void:
	for fade: Fade in _fades.values():
		fade.material.set_shader_parameter(uniform, value)


## Uploads a chunk, which stays hidden until its commit is applied.
func prepare(chunk: Chunk) -> void:
	chunk.surface["primitive"] = RenderingServer.PRIMITIVE_TRIANGLES
	chunk.surface["format"] = SURFACE_FORMAT
	chunk.mesh = RenderingServer.mesh_create()
	RenderingServer.mesh_add_surface(chunk.mesh, chunk.surface)
	chunk.surface = {}
	chunk.instance = RenderingServer.instance_create2(chunk.mesh, _scenario)
	_set_seen(chunk, false)
	_place(chunk)
	_configure(chunk)


func apply(commit: Dictionary, is_edit: bool) -> void:
	for key: Vector4i in commit.removed:
		_remove(key)
	for chunk: Chunk in commit.added:
		_remove(chunk.key)
		if chunk.instance:
			_shown[chunk.key] = chunk
			_set_seen(chunk, true)
			if _fade_seconds > 0:
				_join_fade(chunk, _clock, INF)
	if is_edit and (commit.added or commit.removed):
		_hurry_until = _clock + 1


## Call it once a frame, after the frame's commits.
func advance(seconds: float) -> void:
	if not _fades:
		return
	var haste := EDIT_HASTE if _clock < _hurry_until else 1.0
	_clock += minf(seconds, LONGEST_STEP) / _fade_seconds * haste
	_end_fades(_clock)
	for fade: Fade in _fades.values():
		var delays := Vector2(_clock - fade.removed_at, _clock - fade.shown_at).clampf(0, 1)
		fade.material.set_shader_parameter(&"terrain_delays", delays)


## Frees one unused chunk, and returns whether there was one.
func tidy() -> bool:
	if not _unused:
		return false
	_free(_unused[-1])
	_unused.pop_back()
	return true


func close() -> void:
	for chunk: Chunk in _uploaded.keys():
		_free(chunk)


func chunk_count() -> int:
	return _shown.size()


func mesh_count() -> int:
	return _uploaded.size()


func _remove(key: Vector4i) -> void:
	var chunk: Chunk = _shown.get(key)
	if not _shown.erase(key):
		return
	var fade: Fade = _fades.get([chunk.shown_at, INF])
	if fade:
		fade.chunks.erase(chunk)
	if _fade_seconds > 0 and chunk.shown_at < _clock:
		_join_fade(chunk, chunk.shown_at, _clock)
	else:
		_discard(chunk)


func _join_fade(chunk: Chunk, shown_at: float, removed_at: float) -> void:
	var fade: Fade = _fades.get([shown_at, removed_at])
	if not fade:
		fade = Fade.new()
		fade.shown_at = shown_at
		fade.removed_at = removed_at
		fade.material = _material.duplicate()
		_fades[[shown_at, removed_at]] = fade
	chunk.shown_at = shown_at
	fade.chunks[chunk] = true
	_set_material(chunk, fade.material)


func _end_fades(now: float) -> void:
	for fade: Fade in _fades.values():
		var is_out := fade.removed_at < INF
		if now < 1 + (fade.removed_at if is_out else fade.shown_at):
			continue
		for chunk in fade.chunks:
			chunk.shown_at = -INF
			_set_material(chunk, _material)
			if is_out:
				_discard(chunk)
		_fades.erase([fade.shown_at, fade.removed_at])


func _discard(chunk: Chunk) -> void:
	_set_seen(chunk, false)
	_unused.append(chunk)


func _free(chunk: Chunk) -> void:
	RenderingServer.free_rid(chunk.instance)
	RenderingServer.free_rid(chunk.mesh)
	_uploaded.erase(chunk)


func _set_seen(chunk: Chunk, is_seen: bool) -> void:
	_uploaded[chunk] = is_seen
	RenderingServer.instance_set_visible(chunk.instance, is_seen and _is_visible)


func _place(chunk: Chunk) -> void:
	var place := Transform3D(Basis.IDENTITY, chunk.drawn_corner(_origin))
	RenderingServer.instance_set_transform(chunk.instance, place)


func _set_material(chunk: Chunk, material: Material) -> void:
	RenderingServer.instance_geometry_set_material_override(chunk.instance, material.get_rid())


func _configure(chunk: Chunk) -> void:
	_set_material(chunk, _material)
	RenderingServer.instance_geometry_set_cast_shadows_setting(chunk.instance, _shadows)
	RenderingServer.instance_set_layer_mask(chunk.instance, _layers)
