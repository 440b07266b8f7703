#include "engine/revocation.h"

#include "engine/internal.h"

void world_revoke(World *world, Revocation *revocation)
{
    revoker_submit(world->revoker, revocation);
}

int64_t world_cutoff(const World *world, Bytes subject)
{
    return cutoffs_find(revoker_cutoffs(world->revoker), subject);
}

uint64_t world_revocations(const World *world)
{
    return revoker_cutoffs(world->revoker)->changes;
}
