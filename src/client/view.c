/* Each update is decoded as a commit of its own, and kept until the one that commits takes it in.
 */
#include <search.h>
#include <string.h>

#include "client/client.h"

void write_view(TerrainClient *client, const TerrainView *view, Delivery delivery)
{
    Buffer *out = request_begin(client, VERB_VIEW, delivery);
    client->purpose.view = *view;
    client->purpose.view.have = NULL;
    pack_map(out, 5 + (view->near != 0) + (view->max_rate != 0) + (view->have != NULL));
    put_vec3(out, "position", from_public(view->position));
    put_double(out, "radius", view->radius);
    put_uint(out, "id", view->id);
    put_format(out, view->format);
    put_moment(client, (TerrainMoment){TERRAIN_LATEST, 0});
    if (view->near != 0)
        put_double(out, "near", view->near);
    if (view->max_rate != 0)
        put_double(out, "max_rate", view->max_rate);
    if (view->have)
        put_array(out, "have", view->have_count);
    for (size_t i = 0; view->have && i < view->have_count; i++)
        pack_string(out, view->have[i]);
}

bool terrain_view(TerrainClient *client, const TerrainView *view, TerrainError *error)
{
    write_view(client, view, TO_CALLER);
    return request_succeeds(client, error);
}

TerrainRequest terrain_send_view(TerrainClient *client, const TerrainView *view)
{
    write_view(client, view, TO_POLL);
    return request_send(client);
}

static TerrainChunkKey read_key(Reply *reply, const Value *value)
{
    int32_t numbers[4] = {0};
    List list = read_list(reply, value);
    reply->malformed |= list.count != COUNT_OF(numbers);
    for (size_t i = 0; i < MIN(list.count, COUNT_OF(numbers)); i++)
        numbers[i] = (int32_t)read_integer(reply, &list.items[i], INT32_MIN, INT32_MAX);
    return (TerrainChunkKey){numbers[0], numbers[1], numbers[2], numbers[3]};
}

void decode_update(Reply *reply, const Value *value, void *result)
{
    TerrainCommit *commit = result;
    commit->id = (uint32_t)read_integer(reply, value_get(value, "id"), 0, UINT32_MAX);
    if (value_get(value, "error")) {
        commit->error = read_error(reply, value_get(value, "error"));
        return;
    }
    List removed = read_list(reply, value_get(value, "remove"));
    List added = read_list(reply, value_get(value, "add"));
    TerrainChunkKey *keys = reply_allocate(reply, removed.count, sizeof *keys);
    TerrainChunk *chunks = reply_allocate(reply, added.count, sizeof *chunks);
    for (; keys && commit->removed_count < removed.count; commit->removed_count++)
        keys[commit->removed_count] = read_key(reply, &removed.items[commit->removed_count]);
    for (; chunks && commit->added_count < added.count; commit->added_count++)
        decode_chunk(reply, &added.items[commit->added_count], &chunks[commit->added_count]);
    commit->removed = keys;
    commit->added = chunks;

    reply->is_partial = !read_flag(reply, value_get(value, "commit"));
    if (reply->is_partial)
        return;
    commit->position = read_vector(reply, value_get(value, "position"));
    commit->revision = read_count(reply, value_get(value, "revision"));
    commit->fine_radius = read_number(reply, value_get(value, "fine_radius"));
    commit->settled = read_flag(reply, value_get(value, "settled"));
}

static TerrainCommit *commit_of(Reply *reply)
{
    return (void *)reply->result;
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(TerrainChunkKey));
}

static void keep_key(void *key)
{
    (void)key;
}

/* Returns whether no later update has spoken of this key. */
static bool is_last_word(Reply *reply, void **spoken, const TerrainChunkKey *key)
{
    const TerrainChunkKey **first = tsearch(key, spoken, compare_keys);
    reply->malformed |= !first;
    return first && *first == key;
}

/* The parts run from the newest update back. */
static void merge_parts(Reply *reply)
{
    size_t most_added = 0;
    size_t most_removed = 0;
    for (Reply *part = reply; part; part = part->earlier) {
        most_added += commit_of(part)->added_count;
        most_removed += commit_of(part)->removed_count;
    }
    TerrainChunk *added = reply_allocate(reply, most_added, sizeof *added);
    TerrainChunkKey *removed = reply_allocate(reply, most_removed, sizeof *removed);
    size_t added_count = 0;
    size_t removed_count = 0;
    void *spoken = NULL;
    for (Reply *part = reply; part && added && removed; part = part->earlier) {
        const TerrainCommit *update = commit_of(part);
        for (size_t i = 0; i < update->added_count; i++) {
            if (is_last_word(reply, &spoken, &update->added[i].key))
                added[added_count++] = update->added[i];
        }
        for (size_t i = 0; i < update->removed_count; i++) {
            if (is_last_word(reply, &spoken, &update->removed[i]))
                removed[removed_count++] = update->removed[i];
        }
    }
    tdestroy(spoken, keep_key);
    commit_of(reply)->added = added;
    commit_of(reply)->added_count = added_count;
    commit_of(reply)->removed = removed;
    commit_of(reply)->removed_count = removed_count;
}

Reply *gather_update(Reply **gathered, Reply *update)
{
    if (update->malformed || commit_of(update)->error)
        return update;
    Reply **link = gathered;
    while (*link && commit_of(*link)->id != commit_of(update)->id)
        link = &(*link)->next;
    update->earlier = *link;
    if (*link)
        *link = (*link)->next;
    if (update->is_partial) {
        update->next = *gathered;
        *gathered = update;
        return NULL;
    }
    if (update->earlier)
        merge_parts(update);
    return update;
}
