extends SceneTree
## With "configure", makes the project's warnings errors. With "check", checks every script in it.

const WARNINGS := "debug/gdscript/warnings/"
## Besides those that Godot has on by default.
const STRICT: Array[String] = ["untyped_declaration", "unsafe_method_access", "unsafe_cast"]
const WIDEST := 100


func _initialize() -> void:
	if "configure" in OS.get_cmdline_user_args():
		quit(_configure())
	else:
		quit(_check_folder("res://"))


func _configure() -> Error:
	for property in ProjectSettings.get_property_list():
		var setting: String = property.name
		if setting.begins_with(WARNINGS) and property.type == TYPE_INT:
			if ProjectSettings.get_setting(setting) or setting.get_file() in STRICT:
				ProjectSettings.set_setting(setting, 2)
	ProjectSettings.set_setting(WARNINGS + "directory_rules", {})
	ProjectSettings.set_setting(WARNINGS + "exclude_addons", false)
	return ProjectSettings.save()


## Returns 1 if a script has a fault.
func _check_folder(folder: String) -> int:
	var status := 0
	for child in DirAccess.get_directories_at(folder):
		status |= _check_folder(folder.path_join(child))
	for file in DirAccess.get_files_at(folder):
		var path := folder.path_join(file)
		if file.ends_with(".gd") and not (_compiles(path) and _is_tidy(path)):
			status = 1
	return status


func _compiles(path: String) -> bool:
	var script: GDScript = load(path)
	return script != null and (script.can_instantiate() or script.is_abstract())


func _is_tidy(path: String) -> bool:
	var is_tidy := true
	var lines := FileAccess.get_file_as_string(path).split("\n")
	for index in lines.size():
		var line := lines[index].replace("\t", "    ")
		var is_wide := line.length() > WIDEST and not path.ends_with(".gen.gd")
		if is_wide or line.ends_with(" ") or lines[index].begins_with(" "):
			printerr("%s:%d: too wide, or has stray spaces" % [path, index + 1])
			is_tidy = false
	return is_tidy
