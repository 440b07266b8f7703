@tool
class_name TerrainReply
extends RefCounted
## What a method of [StreamedTerrain] gives when it is awaited.

## Whether the call succeeded.
var ok: bool:
	get:
		return code.is_empty()
## The error's code, such as [code]bad_request[/code]. It is empty on success.
var code := ""
## The error's cause, for a person to read.
var message := ""
## The result, with positions as vectors in the scene's coordinates. It is empty on failure.
var result := {}
## The result as the daemon sent it, with positions as arrays in the world's coordinates.
var raw := {}


func _to_string() -> String:
	return str(result) if ok else "%s: %s" % [code, message]
