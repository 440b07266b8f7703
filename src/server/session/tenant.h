/* A tenant is whoever memory, worker time and bandwidth are shared between: a player, with all of
 * their connections, or else a single connection. So a player gains nothing by opening more.
 * This file keeps the books, and quota.h acts on them. Loop thread only. */
#pragma once

#include "engine/world.h"
#include "server/net/pacer.h"

/* A tenant that has reserved no more than this is never closed to make room for another. */
#define MODEST_BYTES (2 * MIB)

/* Each tier has a reserve of memory that the tiers before it cannot touch. */
typedef enum Tier {
    TIER_PLAYER, /* a player's token, the view role, or no role */
    TIER_READER,
    TIER_EDITOR,
    TIER_CLOSED, /* its memory is on its way back */
    TIER_COUNT
} Tier;

typedef struct Charge {
    size_t held;     /* as the allocator counts it */
    size_t reserved; /* what it is expected to grow to, and at least `held` */
} Charge;

static inline Charge charge_of(size_t held, size_t expected)
{
    return (Charge){held, MAX(held, expected)};
}

static inline void charge_replace(Charge *sum, Charge before, Charge after)
{
    sum->held += after.held - before.held;
    sum->reserved += after.reserved - before.reserved;
}

typedef struct Tenant {
    Bytes subject; /* a player's name, and otherwise empty */
    Tier tier;
    Charge charge;
    Account account;
    Pacer pacer;

    struct cds_list_head sessions; /* oldest first */
    size_t session_count;
    size_t view_count; /* those that count against a token's `max_views` */

    struct cds_list_head player_link, large_link;
} Tenant;

typedef struct Tenants {
    Charge by_tier[TIER_COUNT];
    struct cds_list_head large; /* those that are not modest */
    struct cds_list_head players;
    size_t player_count;
    void *by_subject; /* a tree of tsearch() */
    Tenant closed;    /* stands for every session that is closing */
} Tenants;

void tenants_init(Tenants *tenants);

/* Requires that no session is left. */
void tenants_free(Tenants *tenants);

void tenant_init(Tenant *tenant, Tier tier);

/* For something of the tenant's whose size has changed. */
void tenant_charge(Tenants *tenants, Tenant *tenant, Charge before, Charge after);

/* Returns NULL if the player is not known. */
Tenant *tenants_find_player(const Tenants *tenants, Bytes subject);

/* Adds the player if need be. Returns NULL when out of memory. */
Tenant *tenants_player(Tenants *tenants, Bytes subject);

/* Frees the players who have left, and who have no work under way and owe no bandwidth. */
void tenants_forget_absent(Tenants *tenants);

/* The sum of the tiers up to and including this one. */
Charge tenants_sum(const Tenants *tenants, Tier last);
