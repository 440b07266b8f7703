#include "bench/bullet.h"

#include <BulletCollision/CollisionDispatch/btGhostObject.h>
#include <BulletDynamics/Character/btKinematicCharacterController.h>
#include <btBulletCollisionCommon.h>
#include <deque>
#include <vector>

namespace
{

btVector3 vector_of(const double at[3])
{
    return {static_cast<btScalar>(at[0]), static_cast<btScalar>(at[1]),
            static_cast<btScalar>(at[2])};
}

struct Ground {
    std::vector<float> positions;
    std::vector<int> indices;
    btTriangleIndexVertexArray array;
    btBvhTriangleMeshShape shape;
    btCollisionObject object;

    Ground(const float *from, size_t vertex_count, const int32_t *corners, size_t triangle_count)
        : positions(from, from + 3 * vertex_count), indices(corners, corners + 3 * triangle_count),
          array(static_cast<int>(triangle_count), indices.data(), 3 * sizeof(int),
                static_cast<int>(vertex_count), positions.data(), 3 * sizeof(float)),
          shape(&array, true)
    {
        object.setCollisionShape(&shape);
    }
};

struct Walker {
    btCapsuleShape shape;
    btPairCachingGhostObject ghost;
    btKinematicCharacterController controller;

    Walker(btScalar radius, btScalar half_height)
        : shape(radius, 2 * half_height), controller(&ghost, &shape, 0.4F, btVector3(0, 1, 0))
    {
        ghost.setCollisionShape(&shape);
        ghost.setCollisionFlags(btCollisionObject::CF_CHARACTER_OBJECT);
        controller.setGravity(btVector3(0, -9.8F, 0));
        controller.setMaxSlope(btRadians(50));
    }
};

} // namespace

/* The world is last, so that it goes before what it points to. */
struct Bullet {
    std::deque<Ground> grounds;
    std::deque<Walker> walkers;
    btDefaultCollisionConfiguration configuration;
    btCollisionDispatcher dispatcher{&configuration};
    btGhostPairCallback ghost_pairs;
    btDbvtBroadphase broadphase;
    btCollisionWorld world{&dispatcher, &broadphase, &configuration};
};

Bullet *bullet_create(void)
{
    auto *bullet = new Bullet;
    bullet->broadphase.getOverlappingPairCache()->setInternalGhostPairCallback(
        &bullet->ghost_pairs);
    return bullet;
}

void bullet_destroy(Bullet *bullet)
{
    delete bullet;
}

void bullet_add_mesh(Bullet *bullet, const double corner[3], const float *positions,
                     size_t vertex_count, const int32_t *indices, size_t triangle_count)
{
    Ground &ground = bullet->grounds.emplace_back(positions, vertex_count, indices, triangle_count);
    ground.object.setWorldTransform(btTransform(btQuaternion::getIdentity(), vector_of(corner)));
    bullet->world.addCollisionObject(&ground.object, btBroadphaseProxy::StaticFilter,
                                     btBroadphaseProxy::CharacterFilter);
}

void bullet_add_body(Bullet *bullet, const double position[3], double radius, double half_height,
                     const double level[3])
{
    Walker &walker = bullet->walkers.emplace_back(radius, half_height);
    walker.ghost.setWorldTransform(btTransform(btQuaternion::getIdentity(), vector_of(position)));
    walker.controller.setWalkDirection(vector_of(level));
    bullet->world.addCollisionObject(&walker.ghost, btBroadphaseProxy::CharacterFilter,
                                     btBroadphaseProxy::StaticFilter);
}

void bullet_move_bodies(Bullet *bullet, double seconds)
{
    for (Walker &walker : bullet->walkers)
        walker.controller.updateAction(&bullet->world, static_cast<btScalar>(seconds));
}

void bullet_update_pairs(Bullet *bullet)
{
    bullet->world.computeOverlappingPairs();
}

void bullet_position(const Bullet *bullet, size_t body, double position[3])
{
    for (int axis = 0; axis < 3; axis++)
        position[axis] = bullet->walkers[body].ghost.getWorldTransform().getOrigin()[axis];
}
