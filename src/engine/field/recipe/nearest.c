/* Finds the nearest shape for each point of a slab. Neighbouring points walk the tree together, as
 * a packet, so that each node is read once and tested with SIMD. */
#include "engine/field/recipe/sampler.h"

enum {
    PACKET_WIDTH = 4, /* along x */
    PACKET_DEPTH = 2, /* along z */
    PACKET_POINTS = 64,
};

typedef struct Packet {
    int count;
    Vec3 origin;
    float margin; /* for the rounding of the floats below */

    /* The tree is tested with floats, which are measured from the origin. */
    float at[3][PACKET_POINTS + LANES];
    float rough[PACKET_POINTS + LANES]; /* a little more than `least` */

    double least[PACKET_POINTS]; /* the limit, or the distance to the nearest shape so far */
    float *out[PACKET_POINTS];   /* each starts as the limit, in metres */
} Packet;

static inline void set_least(Packet *packet, int i, double least)
{
    packet->least[i] = least;
    packet->rough[i] = (float)(least + fabs(least) * 1e-5) + packet->margin;
}

/* Returns a bit for each point to which a shape of the node may be nearer than any so far. */
static inline uint64_t points_near(const Packet *packet, const ShapeTree *node)
{
    const Vec3 low = vec3_sub(node->box.min, packet->origin);
    const Vec3 high = vec3_sub(node->box.max, packet->origin);
    const float deepest = (float)(-node->depth * (1 + 1e-5));
    uint64_t near = 0;
    for (int i = 0; i < packet->count; i += LANES) {
        Lanes square = {0};
        for (int axis = 0; axis < 3; axis++) {
            const Lanes at = lanes_load(packet->at[axis] + i);
            const Lanes gap = lanes_max(
                lanes_max((float)low.at[axis] - at, at - (float)high.at[axis]), (Lanes){0});
            square += gap * gap;
        }
        const Lanes rough = lanes_load(packet->rough + i);
        const Lanes reach = lanes_max(rough, lanes_of(packet->margin));
        near |= (uint64_t)lanes_bits((square <= reach * reach) & (rough > deepest)) << i;
    }
    return near;
}

static inline double square_distance(const ShapeTree *node, Vec3 point)
{
    const Vec3 offset = vec3_sub(box_center(node->box), point);
    return vec3_dot(offset, offset);
}

static void search(Packet *packet, const ShapeTree *node, Vec3 middle)
{
    uint64_t near = points_near(packet, node);
    if (near && node->size > 1) {
        /* The nearer child goes first, since it may rule out the other. */
        const ShapeTree *children[2] = {node + 1, node + 1 + node[1].size};
        const int nearer =
            square_distance(children[1], middle) < square_distance(children[0], middle);
        search(packet, children[nearer], middle);
        search(packet, children[!nearer], middle);
        return;
    }
    for (; near; near &= near - 1) {
        const int i = __builtin_ctzll(near);
        const Vec3 offset = vec3(packet->at[0][i], packet->at[1][i], packet->at[2][i]);
        const double distance = shape_distance(node->first, vec3_add(packet->origin, offset));
        set_least(packet, i, MIN(distance, packet->least[i]));
    }
}

/* Finishes the packet's points, and empties it. */
static void flush(Packet *packet, const Tape *tape, const ShapeTree *shapes)
{
    const int count = packet->count;
    if (count == 0)
        return;
    Vec3 middle = packet->origin;
    for (int axis = 0; axis < 3; axis++) {
        middle.at[axis] += (packet->at[axis][0] + packet->at[axis][count - 1]) / 2;
        lanes_store(packet->at[axis] + count, (Lanes){0});
    }
    lanes_store(packet->rough + count, lanes_of(-INFINITY));
    search(packet, shapes, middle);
    for (int i = 0; i < count; i++)
        *packet->out[i] = tape_limited(tape, packet->least[i], *packet->out[i]);
    packet->count = 0;
}

Values SIMD_NAME(compute_nearest)(Sampler *sampler, const Instruction *instruction, Strip strip,
                                  Heights heights)
{
    const Tape *tape = sampler->tape;
    const Grid *grid = &sampler->grid;
    const int rows = heights.end - heights.first;
    const Values limits = instruction->operands[0] ? sampler->current[instruction->operands[0]]
                                                   : scalar_at(&(const float){NO_LIMIT});
    float *out = take_rows(sampler, rows);
    const float step = (float)(1 << grid->lod);
    Packet packet;
    packet.count = 0;
    packet.margin = 1e-4F * step;
    for (int first_z = strip.first_row; first_z < strip.end_row; first_z += PACKET_DEPTH) {
        for (int first_x = 0; first_x < grid->size[0]; first_x += PACKET_WIDTH) {
            packet.origin = vec3_add(grid_point(grid, first_x, heights.first, first_z),
                                     vec3_splat(LATTICE_NUDGE));
            const Extent tile = {{0},
                                 {MIN(grid->size[0] - first_x, PACKET_WIDTH) - 1, rows - 1,
                                  MIN(strip.end_row - first_z, PACKET_DEPTH) - 1}};
            EXTENT_EACH (at, tile) {
                const int column =
                    (first_z - strip.first_row + at[2]) * grid->size[0] + first_x + at[0];
                const float limit =
                    limits.at[at[1] * limits.step + (limits.is_scalar ? 0 : column)];
                const double reach = tape_reach(tape, limit);
                float *value = &out[at[1] * ROW + column];
                *value = limit;
                if (reach < -instruction->shapes->depth)
                    continue;
                const int i = packet.count++;
                for (int axis = 0; axis < 3; axis++)
                    packet.at[axis][i] = (float)at[axis] * step;
                packet.out[i] = value;
                set_least(&packet, i, reach);
                if (packet.count == PACKET_POINTS)
                    flush(&packet, tape, instruction->shapes);
            }
            flush(&packet, tape, instruction->shapes);
        }
    }
    return rows_at(instruction, out);
}
