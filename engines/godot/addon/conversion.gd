@tool
extends RefCounted
## Converts between Godot's types, in the scene's coordinates, and the protocol's.
##
## A layout, from layouts.gen.gd, is a value's Form or a Dictionary of the layouts of its keys.
## It is null where nothing is converted.

const Form := preload("layouts.gen.gd").Form
const Origin := preload("origin.gd")

## An Array may hold itself. Below this depth values are left for the packer to refuse.
const DEEPEST := 8

var _origin: Origin


func _init(origin: Origin) -> void:
	_origin = origin


func to_protocol(value: Variant, layout: Variant, depth: int = 0) -> Variant:
	if depth > DEEPEST:
		return value
	match typeof(value):
		TYPE_DICTIONARY:
			var pairs := {}
			for key: Variant in value:
				pairs[str(key)] = to_protocol(value[key], _layout_of(key, layout), depth + 1)
			return pairs
		TYPE_INT, TYPE_FLOAT:
			return value + _origin.y if is_same(layout, Form.HEIGHT) else value
		TYPE_STRING_NAME:
			return str(value)
		TYPE_PACKED_BYTE_ARRAY:
			return value
		TYPE_ARRAY when is_same(layout, Form.RAY) and _is_ray(value):
			var start: Array = _tuple_from(value[0], Form.POSITION)
			return start + _tuple_from(value[1], Form.DIRECTION) + [value[2]]
		var type when type >= TYPE_ARRAY:
			var items := []
			for item: Variant in value:
				items.append(to_protocol(item, layout, depth + 1))
			return items
	return _tuple_from(value, layout)


func to_godot(value: Variant, layout: Variant) -> Variant:
	if layout == null or value == null:
		return value
	if value is Dictionary:
		var pairs := {}
		for key: Variant in value:
			pairs[key] = to_godot(value[key], _layout_of(key, layout))
		return pairs
	if value is not Array:
		return value - _origin.y if is_same(layout, Form.HEIGHT) else value
	var items: Array = value
	if items and (items[0] is float or items[0] is int) and not is_same(layout, Form.HEIGHT):
		return _from_tuple(items, layout)
	return items.map(to_godot.bind(layout))


static func _layout_of(key: Variant, layout: Variant) -> Variant:
	if layout is not Dictionary:
		return null
	var layouts: Dictionary = layout
	return layouts.get(key, layouts.get("*"))


static func _is_ray(items: Variant) -> bool:
	return len(items) == 3 and items[0] is Vector3 and items[1] is Vector3


func _tuple_from(value: Variant, form: Variant) -> Variant:
	match typeof(value):
		TYPE_VECTOR3, TYPE_VECTOR3I:
			if is_same(form, Form.POSITION):
				return [value.x + _origin.x, value.y + _origin.y, value.z + _origin.z]
			if is_same(form, Form.COLUMN):
				return [value.x + _origin.x, value.z + _origin.z]
			return [value.x, value.y, value.z]
		TYPE_VECTOR2, TYPE_VECTOR2I:
			return [value.x + _origin.x, value.y + _origin.z]
		TYPE_QUATERNION:
			return [value.x, value.y, value.z, value.w]
		TYPE_BASIS:
			var basis: Basis = value
			return _tuple_from(basis.get_rotation_quaternion(), form)
		TYPE_AABB:
			var box: AABB = value
			return Array(_origin.to_world(box.position) + _origin.to_world(box.end))
	return value


func _from_tuple(items: PackedFloat64Array, form: Variant) -> Variant:
	match form:
		Form.POSITION:
			return _origin.to_scene(items)
		Form.DIRECTION:
			return Vector3(items[0], items[1], items[2])
		Form.ROTATION:
			return Quaternion(items[0], items[1], items[2], items[3])
		Form.SPAN:
			return Vector2(items[0], items[1])
		Form.BOX:
			return _origin.box_to_scene(items, items.slice(3))
		Form.COLOR:
			return Color(items[0] / 255.0, items[1] / 255.0, items[2] / 255.0)
	return items
