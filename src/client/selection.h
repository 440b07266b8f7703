/* Converts the log's filters and a revert's selection between the public types and the protocol's.
 */
#pragma once

#include "client/replies.gen.h"

/* The result borrows from the selection. */
WireSelection selection_to_wire(const TerrainSelection *selection);

/* The result lasts as long as the reply. */
const TerrainSelection *selection_to_public(Reply *reply, const WireSelection *wire);
