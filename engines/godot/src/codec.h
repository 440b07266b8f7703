/* Variants to MessagePack and back. */
#pragma once

#include <terrain/chunk.h>

#include "godot.h"

/* Takes null, bool, int, float, String, PackedByteArray, and Arrays and Dictionaries of those.
 * Returns a PackedByteArray, or null if the value holds anything else. */
Variant codec_pack(const Variant *value);

/* Null if the bytes are not MessagePack. */
Variant codec_unpack(TerrainBytes bytes);
