/* Converts shapes and boxes between the public types and the protocol's. */
#pragma once

#include "client/replies.gen.h"

/* The result has only the keys that the shape's kind takes, and borrows its material. */
WireShape shape_to_wire(const TerrainShape *shape);
TerrainShape shape_to_public(Reply *reply, const WireShape *wire);

/* Returns a list to be sent, which borrows the shapes. */
Collection shapes_to_wire(const TerrainShape *shapes, size_t count);

/* The result lasts as long as the reply. */
const TerrainShape *shapes_to_public(Reply *reply, Collection list);

WireBox box_to_wire(TerrainBox box);
TerrainBox box_to_public(WireBox box);
