@tool
extends Node
## Waits for the terrain to show in the editor, saves the scene, and quits.


func _process(_delta: float) -> void:
	var terrain: StreamedTerrain = get_parent()
	if not terrain.is_settled():
		return
	set_process(false)
	print("COUNTS ", JSON.stringify(terrain.get_counts()))
	_save.call_deferred()


func _save() -> void:
	EditorInterface.save_scene_as("res://saved.tscn", false)
	print("FINISHED")
	get_tree().quit()
