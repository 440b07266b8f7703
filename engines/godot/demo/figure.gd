extends Node3D
## A person, as a capsule with a visor. Its feet are at its position.


func _init(color: Color) -> void:
	_add_part(CapsuleMesh.new(), Vector3(0, 1, 0), color)
	var visor := BoxMesh.new()
	visor.size = Vector3(0.6, 0.2, 0.3)
	_add_part(visor, Vector3(0, 1.55, -0.38), Color.BLACK)


func _add_part(shape: Mesh, at: Vector3, color: Color) -> void:
	var paint := StandardMaterial3D.new()
	paint.albedo_color = color
	var part := MeshInstance3D.new()
	part.mesh = shape
	part.material_override = paint
	part.position = at
	add_child(part)
