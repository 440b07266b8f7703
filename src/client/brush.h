/* Converts brushes between the public types and the protocol's. */
#pragma once

#include "client/replies.gen.h"

/* Each returns a list to be sent, which borrows the brushes. */
Collection brushes_to_wire(const TerrainBrush *brushes, size_t count);
Collection full_brushes_to_wire(const TerrainFullBrush *brushes, size_t count);

TerrainFullBrush read_brush(Reply *reply, const Value *map);
