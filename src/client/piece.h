/* Reads the pieces that an edit cut loose, and volumes. */
#pragma once

#include "client/replies.gen.h"

/* What these return lasts as long as the reply. */
TerrainVolumes copy_volumes(Reply *reply, Collection map);
const TerrainPiece *copy_pieces(Reply *reply, Collection list);
