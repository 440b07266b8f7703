#include "engine/view/survey.h"

#include <stdlib.h>
#include <xxhash.h>

#include "base/allocation.h"
#include "engine/view/plan.h"

enum {
    LIST_LENGTH = 32,
    MOST_CARRIED = 512,   /* lists that an unfinished search holds without having reached them */
    CHUNKS_PER_STEP = 64, /* so that a search of much edited ground holds up no commit for long */
};

/* The widest buildings of a region. */
typedef struct BuildingList {
    size_t count;
    int32_t widest_omitted; /* 0 if the list is complete */
    Building buildings[];
} BuildingList;

typedef struct HeldList {
    CacheKey key;
    const CacheItem *item;
} HeldList;

/* One attempt at a survey. An attempt that is cut short is made again from the start, and finds
 * the lists that the last one finished. */
typedef struct Search {
    Survey *survey;
    const Reader *reader;
    Viewpoint viewpoint;
    int64_t deadline;
    int searched_before;
    Buffer held;  /* of HeldList: the finished lists that are not yet part of a larger one */
    Buffer found; /* of the CacheItem pointers of the lists that cover the ball */
} Search;

/* A search looks past the radius, so one that finds nothing holds while the viewer moves a little.
 */
static double search_radius(Viewpoint viewpoint)
{
    return viewpoint.radius + MAX(DETAIL_SLACK, viewpoint.radius / 8);
}

/* Returns the latest stamp of the level-0 chunks in a region. */
static uint64_t latest_stamp(const Snapshot *snapshot, ChunkKey region)
{
    const Extent cells = extent_grow(extent_around(key_box(region)), 0, -1);
    const uint64_t stamp =
        revision_map_latest(snapshot->stamps[0], extent_shift(cells, CHUNK_SHIFT));
    return MAX(stamp, snapshot->least_stamp);
}

static void release_from(Buffer *held, size_t first)
{
    for (size_t i = first; i < BUFFER_COUNT(held, HeldList); i++)
        cache_release(BUFFER_ITEMS(held, HeldList)[i].item);
    held->size = first * sizeof(HeldList);
}

/* Returns an item that the caller then holds, or NULL. */
static const CacheItem *find_list(Search *search, const CacheKey *key)
{
    const CacheItem *item = cache_find(search->reader->chunks->cache, key);
    Buffer *held = &search->survey->held;
    for (size_t i = 0; !item && i < BUFFER_COUNT(held, HeldList); i++) {
        HeldList *each = &BUFFER_ITEMS(held, HeldList)[i];
        if (each->item && memcmp(&each->key, key, sizeof *key) == 0) {
            item = each->item;
            each->item = NULL;
        }
    }
    return item;
}

static int widest_first(const void *a, const void *b)
{
    return building_width(b) - building_width(a);
}

/* Returns an item that the caller then holds, or NULL when out of memory. */
static const CacheItem *put_list(Cache *cache, CacheKey key, Buffer *buildings,
                                 int32_t widest_omitted)
{
    buildings_join(buildings);
    Building *all = BUFFER_ITEMS(buildings, Building);
    size_t count = BUFFER_COUNT(buildings, Building);
    if (count > LIST_LENGTH) {
        qsort(all, count, sizeof *all, widest_first);
        widest_omitted = MAX(widest_omitted, building_width(&all[LIST_LENGTH]));
        count = LIST_LENGTH;
    }
    const size_t size = count * sizeof *all;
    BuildingList *list = buildings->failed ? NULL : malloc(sizeof *list + size);
    if (!list)
        return NULL;
    list->count = count;
    list->widest_omitted = widest_omitted;
    if (count > 0)
        memcpy(list->buildings, all, size);
    return cache_put(cache, key, (CacheItem){list, count > 0 ? XXH3_64bits(all, size) : 0});
}

static Outcome search_chunk(Search *search, ChunkKey key, Buffer *buildings)
{
    const Reader *reader = search->reader;
    const int searched = search->survey->searched;
    if (searched >= CHUNKS_PER_STEP ||
        (searched > search->searched_before && clock_now() >= search->deadline))
        return OUTCOME_YIELDED;
    Error error;
    const bool required = brickset_require(reader->bricks, reader->chunks->cache, reader->snapshot,
                                           grid_of_chunk(key));
    const Outcome outcome = reader_await_bricks(reader, required, &error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    buildings_find(reader->scratch, reader_ground(reader), key, buildings);
    brickset_clear(reader->bricks);
    search->survey->searched++;
    return OUTCOME_DONE;
}

static Outcome get_list(Search *search, ChunkKey region, const CacheItem **item);

static Outcome search_children(Search *search, ChunkKey region, Buffer *buildings,
                               int32_t *widest_omitted)
{
    const size_t first = BUFFER_COUNT(&search->held, HeldList);
    for (int octant = 0; octant < 8; octant++) {
        const CacheItem *item;
        const Outcome outcome = get_list(search, key_child(region, octant), &item);
        if (outcome != OUTCOME_DONE)
            return outcome;
        if (!item)
            continue;
        const BuildingList *list = item->value;
        buffer_append(buildings, list->buildings, list->count * sizeof(Building));
        *widest_omitted = MAX(*widest_omitted, list->widest_omitted);
    }
    release_from(&search->held, first);
    return OUTCOME_DONE;
}

/* Sets `item` to the region's list, which the search holds, or to NULL if it has no edits. */
static Outcome get_list(Search *search, ChunkKey region, const CacheItem **item)
{
    const Snapshot *snapshot = search->reader->snapshot;
    *item = NULL;
    const uint64_t version = latest_stamp(snapshot, region);
    if (version == snapshot->least_stamp &&
        !snapshot_has_edits(snapshot, 0, extent_around(key_box(region))))
        return OUTCOME_DONE;
    HeldList held = {.key = {.place = region, .version = version, .kind = CACHED_BUILDINGS}};
    held.item = find_list(search, &held.key);
    if (!held.item) {
        Buffer buildings = {0};
        int32_t widest_omitted = 0;
        const Outcome outcome = region.lod == 0
                                    ? search_chunk(search, region, &buildings)
                                    : search_children(search, region, &buildings, &widest_omitted);
        if (outcome == OUTCOME_DONE)
            held.item =
                put_list(search->reader->chunks->cache, held.key, &buildings, widest_omitted);
        buffer_free(&buildings);
        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    if (!held.item || !BUFFER_PUSH(&search->held, held)) {
        cache_release(held.item);
        return OUTCOME_FAILED;
    }
    *item = held.item;
    return OUTCOME_DONE;
}

/* Finds lists that together cover the part of the ball that lies in a region. */
static Outcome search_ball(Search *search, ChunkKey region)
{
    const double distance = distance_to(search->viewpoint.position, region);
    const double size = chunk_size(region.lod);
    if (distance > search_radius(search->viewpoint))
        return OUTCOME_DONE;
    if (region.lod == 0 || size < 2 * search->viewpoint.radius) {
        const CacheItem *item;
        const Outcome outcome = get_list(search, region, &item);
        if (outcome != OUTCOME_DONE || !item)
            return outcome;
        /* Omitted buildings are looked for only nearby, which bounds the work in a city. */
        const int32_t omitted = ((const BuildingList *)item->value)->widest_omitted;
        if (omitted == 0 || region.lod == 0 || distance > MIN(details_range(omitted), 2 * size))
            return buffer_append(&search->found, &item, sizeof(CacheItem *)) ? OUTCOME_DONE
                                                                             : OUTCOME_FAILED;
    }
    Outcome outcome = OUTCOME_DONE;
    for (int octant = 0; outcome == OUTCOME_DONE && octant < 8; octant++)
        outcome = search_ball(search, key_child(region, octant));
    return outcome;
}

static Outcome search_world(Search *search)
{
    /* The search starts from the few regions that hold the ball, to save a walk down to them. */
    const Viewpoint viewpoint = search->viewpoint;
    const Box ball =
        box_grow((Box){viewpoint.position, viewpoint.position}, search_radius(viewpoint));
    int lod = 0;
    while (lod < OCTANT_LOD && chunk_size(lod) < viewpoint.radius)
        lod++;
    const Box inside = {
        vec3_min(vec3_max(ball.min, vec3_splat(-WORLD_CELLS)), vec3_splat(WORLD_CELLS)),
        vec3_max(vec3_min(ball.max, vec3_splat(WORLD_CELLS - 1)), vec3_splat(-WORLD_CELLS))};
    const Extent regions =
        viewpoint.radius > 0 ? extent_shift(extent_around(inside), CHUNK_SHIFT + lod) : NO_EXTENT;
    EXTENT_EACH (at, regions) {
        const Outcome outcome = search_ball(search, (ChunkKey){lod, {at[0], at[1], at[2]}});
        if (outcome != OUTCOME_DONE)
            return outcome;
    }
    return OUTCOME_DONE;
}

static bool details_serve(const Details *details, Viewpoint viewpoint)
{
    const Viewpoint *chosen = &details->viewpoint;
    return viewpoint.radius == chosen->radius && viewpoint.near == chosen->near &&
           vec3_length(vec3_sub(viewpoint.position, chosen->position)) <= DETAIL_SLACK;
}

static bool choose_details(Search *search)
{
    Survey *survey = search->survey;
    const CacheItem *const *found = BUFFER_ITEMS(&search->found, const CacheItem *);
    const size_t count = search->found.size / sizeof(CacheItem *);
    uint64_t digest = 0;
    for (size_t i = 0; i < count; i++)
        digest += found[i]->digest;
    if (digest == survey->digest && details_serve(&survey->details, search->viewpoint))
        return true;

    Buffer buildings = {0};
    for (size_t i = 0; i < count; i++) {
        const BuildingList *list = found[i]->value;
        buffer_append(&buildings, list->buildings, list->count * sizeof(Building));
    }
    buildings_join(&buildings);
    const bool ok = !buildings.failed && details_choose(&survey->details, search->viewpoint,
                                                        search->reader->snapshot, &buildings);
    buffer_free(&buildings);
    survey->digest = ok ? digest : survey->digest;
    return ok;
}

/* The empty lists take almost no memory, and can each stand for a great deal of dug ground. */
static void keep_only_empty_lists(Buffer *held)
{
    HeldList *lists = BUFFER_ITEMS(held, HeldList);
    size_t kept = 0;
    for (size_t i = 0; i < BUFFER_COUNT(held, HeldList); i++) {
        if (((const BuildingList *)lists[i].item->value)->count == 0)
            lists[kept++] = lists[i];
        else
            cache_release(lists[i].item);
    }
    held->size = kept * sizeof *lists;
}

/* An edit can stop an attempt earlier than the last one, whose later lists are still of use. */
static void carry_over(Buffer *held, Buffer *before)
{
    for (size_t i = 0; i < BUFFER_COUNT(before, HeldList); i++) {
        HeldList *each = &BUFFER_ITEMS(before, HeldList)[i];
        if (each->item && BUFFER_COUNT(held, HeldList) < MOST_CARRIED && BUFFER_PUSH(held, *each))
            each->item = NULL;
    }
}

void survey_note_solid(Survey *survey, Extent samples)
{
    const Box center = {survey->clear.position, survey->clear.position};
    if (!extent_is_empty(samples) &&
        box_distance(center, extent_box(samples)) <= search_radius(survey->clear))
        survey->clear = (Viewpoint){0};
}

bool survey_is_current(const Survey *survey, Viewpoint viewpoint, const Snapshot *snapshot)
{
    const Details *details = &survey->details;
    if (details->is_partial)
        return false;
    if (details->digest == 0 && !snapshot->bricks[0].root)
        return true;
    const double drift = vec3_length(vec3_sub(viewpoint.position, survey->clear.position));
    return (survey->revision == snapshot->revision && details_serve(details, viewpoint)) ||
           (survey->clear.radius > 0 && drift + viewpoint.radius <= search_radius(survey->clear));
}

Outcome survey_run(Survey *survey, const Reader *reader, Viewpoint viewpoint, int64_t deadline)
{
    if (survey_is_current(survey, viewpoint, reader->snapshot))
        return OUTCOME_DONE;
    Search search = {survey, reader, viewpoint, deadline, .searched_before = survey->searched};
    const Outcome outcome = search_world(&search);
    survey->details.is_partial = outcome == OUTCOME_YIELDED || outcome == OUTCOME_PARKED;
    if (survey->details.is_partial) {
        carry_over(&search.held, &survey->held);
    } else {
        const bool ok = outcome == OUTCOME_DONE && choose_details(&search);
        if (!ok)
            survey->details.viewpoint = viewpoint;
        survey->clear = ok && survey->digest == 0 ? viewpoint : (Viewpoint){0};
        survey->revision = reader->snapshot->revision;
        keep_only_empty_lists(&search.held);
    }
    buffer_free(&search.found);
    release_from(&survey->held, 0);
    buffer_free(&survey->held);
    survey->held = search.held;
    if (outcome == OUTCOME_PARKED)
        return outcome;
    brickset_clear(reader->bricks);
    if (outcome == OUTCOME_YIELDED && survey->searched < CHUNKS_PER_STEP)
        return outcome;
    survey->searched = 0;
    return OUTCOME_DONE;
}

size_t survey_bytes(const Survey *survey)
{
    return allocation_size(survey->details.keys.data) + allocation_size(survey->held.data);
}

void survey_free(Survey *survey)
{
    release_from(&survey->held, 0);
    buffer_free(&survey->held);
    buffer_free(&survey->details.keys);
}
