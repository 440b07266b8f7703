/* Writes and reads `chunk`. */
#pragma once

#include "base/buffer.h"
#include "client/reply.h"

void put_format(Buffer *out, TerrainFormat format);

Decoder decode_chunk;
