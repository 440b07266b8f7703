/* A long motion is taken in legs, each with the obstacles around it. */
#include "engine/query/move.h"

#include "engine/query/recovery.h"

/* In cells. */
#define LEAST_RADIUS 1e-4
#define SHORTEST_LEG 0.25
#define LONGEST_LEG 4.0

void move_begin(Move *move, const MovingBody *body, const ShapeSet *shapes, double cell_size)
{
    const Capsule capsule = {MAX(body->capsule.radius / cell_size, LEAST_RADIUS),
                             body->capsule.half_height / cell_size};
    move->result = (MoveResult){.position = body->position};
    move->cell_size = cell_size;
    move->shapes = shapes;
    move->own_shape = body->shape;
    move->character = character_make(capsule, body->step / cell_size, body->max_slope);
    move->frame = frame_with_up(body->up);
    move->phase = MOVE_START;
    move->left = frame_from_world(&move->frame, vec3_divide(body->motion, cell_size));
    move->is_flying = move->is_gathering = false;
}

void move_free(Move *move)
{
    buffer_free(&move->obstacles.list);
}

static Vec3 next_leg(const Move *move)
{
    const Vec3 left = move->left;
    const double stride = MAX(move->character.capsule.radius, SHORTEST_LEG);
    const double longest = MAX(stride, LONGEST_LEG);
    const double level = sqrt(left.x * left.x + left.z * left.z);
    const double legs = MAX(level / (move->is_flying ? longest : stride), fabs(left.y) / longest);
    return legs > 1 ? vec3_divide(left, ceil(legs)) : left;
}

static Outcome gather(Move *move, const QueryContext *context)
{
    if (!move->is_gathering) {
        move->leg = next_leg(move);
        obstacles_begin(&move->obstacles, &move->frame,
                        vec3_divide(move->result.position, move->cell_size),
                        move->phase == MOVE_RECOVER ? recovery_reach(&move->character)
                                                    : character_reach(&move->character, move->leg));
    }
    const Shape *own = move->own_shape < 0 ? NULL : &move->shapes->shapes[move->own_shape];
    const Outcome outcome = obstacles_gather(&move->obstacles, context, move->shapes, own);
    move->is_gathering = outcome != OUTCOME_DONE;
    return outcome;
}

static void displace(Move *move, Vec3 offset)
{
    move->result.position =
        vec3_step(move->result.position, frame_to_world(&move->frame, offset), move->cell_size);
}

static void recover(Move *move)
{
    Vec3 offset;
    move->result.is_stuck = !recovery_find(&move->character, &move->obstacles,
                                           (uint32_t)(move->own_shape + 1), &offset);
    if (!move->result.is_stuck)
        displace(move, offset);
    move->phase = move->result.is_stuck ? MOVE_DONE : MOVE_ON;
}

/* A long leg is only for flying. What is left of it at a touch is taken in short ones. */
static void fly(Move *move)
{
    Vec3 offset = vec3_splat(0);
    move->is_flying =
        !character_advance(&move->character, &move->obstacles, &offset, move->leg, &(CastHit){0});
    displace(move, offset);
    move->left = vec3_sub(move->left, offset);
    if (vec3_length(move->left) == 0)
        move->phase = MOVE_DONE;
}

static void take_leg(Move *move)
{
    const Stride stride = character_move(&move->character, &move->obstacles, move->leg);
    MoveResult *result = &move->result;
    displace(move, stride.position);
    result->footing = stride.footing;
    result->footing.normal = frame_to_world(&move->frame, stride.footing.normal);
    result->met_ceiling |= stride.met_ceiling;
    move->left = vec3_sub(move->left, move->leg);
    move->is_flying = stride.flew;
    /* The legs are alike, so a body that one leg does not move is done. */
    const bool is_blocked = vec3_length(stride.position) < 1e-6 * move->character.gap;
    move->phase = vec3_length(move->left) == 0 || is_blocked ? MOVE_DONE : MOVE_ON;
}

Outcome move_run(Move *move, const QueryContext *context)
{
    for (int leg = 0; move->phase != MOVE_DONE; leg++) {
        if (leg > 0 && clock_now() > context->deadline)
            return OUTCOME_YIELDED;
        const Outcome outcome = gather(move, context);
        if (outcome != OUTCOME_DONE)
            return outcome;
        if (move->phase == MOVE_RECOVER)
            recover(move);
        else if (move->phase == MOVE_START &&
                 recovery_is_needed(&move->character, &move->obstacles))
            move->phase = MOVE_RECOVER;
        else if (move->is_flying)
            fly(move);
        else
            take_leg(move);
    }
    return OUTCOME_DONE;
}
