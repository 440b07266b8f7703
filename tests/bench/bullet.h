/* Bullet's kinematic character controller, for moving.c. Lengths are metres. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Bullet Bullet;

Bullet *bullet_create(void);
void bullet_destroy(Bullet *bullet);

/* Copies a mesh, whose positions are from `corner`. */
void bullet_add_mesh(Bullet *bullet, const double corner[3], const float *positions,
                     size_t vertex_count, const int32_t *indices, size_t triangle_count);

/* Adds a capsule with the defaults of `move`, which walks by `level` at each tick. */
void bullet_add_body(Bullet *bullet, const double position[3], double radius, double half_height,
                     const double level[3]);

void bullet_move_bodies(Bullet *bullet, double seconds);

/* Drops the pairs of a body and a mesh that have parted, as a step of Bullet's world would. */
void bullet_update_pairs(Bullet *bullet);

void bullet_position(const Bullet *bullet, size_t body, double position[3]);

#ifdef __cplusplus
}
#endif
