#include "client/piece.h"

#include "client/shape.h"
#include "client/vector.h"

TerrainVolumes copy_volumes(Reply *reply, Collection map)
{
    TerrainVolume *items = reply_allocate(reply, map.count, sizeof *items);
    for (size_t i = 0; items && i < map.count; i++)
        items[i] = (TerrainVolume){copy_text(reply, read_text(reply, &map.pairs[i].key)),
                                   read_number(reply, &map.pairs[i].val)};
    return (TerrainVolumes){map.count, items};
}

/* The copy is aligned, as the bytes of a message are not. */
static const void *copy_array(Reply *reply, Bytes bytes, uint64_t count, size_t size)
{
    reply->malformed |= bytes.size % size != 0 || bytes.size / size != count;
    return copy_bytes(reply, bytes).data;
}

static const TerrainDebris *copy_debris(Reply *reply, const WireDebris *wire)
{
    TerrainDebris *debris = reply_allocate(reply, 1, sizeof *debris);
    if (!debris)
        return NULL;
    *debris = (TerrainDebris){
        wire->vertices,
        wire->triangles,
        copy_array(reply, wire->positions, wire->vertices, 3 * sizeof(float)),
        copy_array(reply, wire->normals, wire->vertices, 3 * sizeof(float)),
        copy_array(reply, wire->materials, wire->vertices, 1),
        copy_array(reply, wire->indices, wire->triangles, 3 * sizeof(uint32_t)),
    };
    for (size_t i = 0; !reply->malformed && i < 3 * debris->triangle_count; i++)
        reply->malformed = debris->indices[i] >= debris->vertex_count;
    return debris;
}

const TerrainPiece *copy_pieces(Reply *reply, Collection list)
{
    TerrainPiece *pieces = reply_allocate(reply, list.count, sizeof *pieces);
    for (size_t i = 0; pieces && i < list.count; i++) {
        WirePiece wire;
        wire_decode_piece(reply, &list.values[i], &wire);
        pieces[i] = (TerrainPiece){to_public(wire.center), box_to_public(wire.bounds),
                                   copy_volumes(reply, wire.removed),
                                   wire.has_mesh ? copy_debris(reply, &wire.mesh) : NULL};
    }
    return pieces;
}
