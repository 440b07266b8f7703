/* Writes and reads `chunk`. */
#pragma once

#include "client/replies.gen.h"

TerrainChunkKey key_to_public(Reply *reply, WireChunkKey key);

Decoder decode_chunk;
