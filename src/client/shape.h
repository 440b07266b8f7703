/* Converts shapes and boxes between the public types and the protocol's. */
#pragma once

#include "client/replies.gen.h"

/* The result has only the keys that the shape's kind takes, and borrows its material. */
WireShape shape_to_wire(const TerrainShape *shape);
TerrainShape shape_to_public(Reply *reply, const WireShape *wire);

WireBox box_to_wire(TerrainBox box);
TerrainBox box_to_public(WireBox box);
