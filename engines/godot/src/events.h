/* libterrain's events as Dictionaries. Each has a `type`; link.gd lists them with their keys. */
#pragma once

#include <terrain/events.h>

#include "godot.h"

Variant event_new(const char *type);

/* Only the commits of `drawn_view` get surfaces. Null for an event that the add-on has no use for.
 */
Variant event_convert(const TerrainEvent *event, int64_t drawn_view);
