#include "server/session/tenant.h"

#include <search.h>
#include <stdlib.h>

#include "base/allocation.h"

void tenant_init(Tenant *tenant, Tier tier)
{
    *tenant = (Tenant){.tier = tier};
    account_init(&tenant->account);
    CDS_INIT_LIST_HEAD(&tenant->sessions);
    CDS_INIT_LIST_HEAD(&tenant->large_link);
}

void tenants_init(Tenants *tenants)
{
    *tenants = (Tenants){0};
    CDS_INIT_LIST_HEAD(&tenants->large);
    CDS_INIT_LIST_HEAD(&tenants->players);
    tenant_init(&tenants->closed, TIER_CLOSED);
}

void tenant_charge(Tenants *tenants, Tenant *tenant, Charge before, Charge after)
{
    charge_replace(&tenant->charge, before, after);
    charge_replace(&tenants->by_tier[tenant->tier], before, after);
    if (tenant->charge.reserved <= MODEST_BYTES)
        cds_list_del_init(&tenant->large_link);
    else if (cds_list_empty(&tenant->large_link))
        cds_list_add(&tenant->large_link, &tenants->large);
}

Charge tenants_sum(const Tenants *tenants, Tier last)
{
    Charge sum = {0};
    for (Tier tier = 0; tier <= last; tier++)
        charge_replace(&sum, (Charge){0}, tenants->by_tier[tier]);
    return sum;
}

/* The tree holds pointers to subjects, each of which is the first member of its tenant. */
static int compare_subjects(const void *a, const void *b)
{
    const Bytes *first = a;
    const Bytes *second = b;
    if (first->size != second->size)
        return first->size < second->size ? -1 : 1;
    return memcmp(first->data, second->data, first->size);
}

Tenant *tenants_find_player(const Tenants *tenants, Bytes subject)
{
    Tenant **found = tfind(&subject, &tenants->by_subject, compare_subjects);
    return found ? *found : NULL;
}

Tenant *tenants_player(Tenants *tenants, Bytes subject)
{
    Tenant *player = tenants_find_player(tenants, subject);
    if (player)
        return player;
    player = malloc(sizeof *player + subject.size);
    if (!player)
        return NULL;
    tenant_init(player, TIER_PLAYER);
    player->subject = (Bytes){memcpy(player + 1, subject.data, subject.size), subject.size};
    if (!tsearch(player, &tenants->by_subject, compare_subjects)) {
        free(player);
        return NULL;
    }
    cds_list_add_tail(&player->player_link, &tenants->players);
    tenants->player_count++;
    tenant_charge(tenants, player, (Charge){0}, charge_of(allocation_size(player), 0));
    return player;
}

static void forget(Tenants *tenants, Tenant *player)
{
    tenant_charge(tenants, player, player->charge, (Charge){0});
    tdelete(player, &tenants->by_subject, compare_subjects);
    cds_list_del(&player->player_link);
    tenants->player_count--;
    free(player);
}

void tenants_forget_absent(Tenants *tenants)
{
    Tenant *player;
    Tenant *next;
    cds_list_for_each_entry_safe (player, next, &tenants->players, player_link) {
        if (player->session_count == 0 && account_is_idle(&player->account) &&
            pacer_is_rested(&player->pacer))
            forget(tenants, player);
    }
}

void tenants_free(Tenants *tenants)
{
    Tenant *player;
    Tenant *next;
    cds_list_for_each_entry_safe (player, next, &tenants->players, player_link)
        forget(tenants, player);
}
