@tool
extends RefCounted
## Keeps a headless editor from crashing at exit, in the run in which it finds the extension.
##
## On finding any new extension, Godot reloads its help on a thread, which ends by deferring a call.
## If the editor quits first, as with --import, that call runs after the help has been freed.
## Clearing a script's help waits for the thread, so the call comes in time.


static func _static_init() -> void:
	if Engine.is_editor_hint() and DisplayServer.get_name() == "headless":
		_wait_for_help.call_deferred()


static func _wait_for_help() -> void:
	var script_editor: Object = Engine.get_singleton(&"EditorInterface").call(&"get_script_editor")
	script_editor.call(&"clear_docs_from_script", load("res://addons/terraind/first_import.gd"))
