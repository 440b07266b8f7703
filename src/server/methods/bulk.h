/* A read of many items, in slices that workers take on side by side. See task.h for threads. */
#pragma once

#include "engine/query/batch.h"
#include "engine/query/move.h"
#include "engine/query/sweep.h"
#include "server/methods/shapes.h"
#include "server/session/task.h"

typedef struct Bulk Bulk;

typedef struct Slice {
    Read read;
    Bulk *bulk;
    size_t next, end;
    bool begun; /* the next item is under way */
    Trace trace;
    RayBatch *batch;  /* owned; NULL until a query of many rays wants it */
    size_t batch_end; /* the item after the last that it was begun with */
    Move move;
    Buffer lists[2]; /* the items' encoded results */
} Slice;

typedef struct BulkKind {
    /* Answers item `slice->next` into the slice's lists. After a yield it is called again. */
    Outcome (*answer)(Slice *slice, const QueryContext *turn);

    /* Writes the result, whose lists it gets from bulk_list(). It is NULL for a query of one item,
     * whose `answer` writes the whole result as its first list. */
    void (*write)(const Bulk *bulk, uint64_t revision, Buffer *out);
} BulkKind;

/* The first member of each query's own struct. Slices only read it. */
struct Bulk {
    Task task;
    const BulkKind *kind;
    size_t count;
    ShapeSet shape_set;
    Slice *slices;
    atomic_size_t reply_bytes;
    atomic_size_t slices_hold; /* the memory of their lists and traces */
};

/* NULL if the call has failed already, or memory has run out. */
void *bulk_create(Call *call, const BulkKind *kind, size_t size, size_t count);

/* Starts the query, or destroys it if the call has failed. Returns what its method should. */
bool bulk_start(Call *call, Bulk *bulk, const WireMoment *given);

/* List 0 or 1 of all the slices, joined. */
Collection bulk_list(const Bulk *bulk, int list);

WireFirstHit first_hit_of(const RayResult *result, const Materials *materials);

/* Checks a ray from a request, and gives its direction unit length. */
Ray read_ray(const WireRay *given, double t_min, Error *error);

/* These check a part of a request too. */
Vec3 read_direction(const char *key, Vec3 given, Error *error);
Capsule read_capsule(double radius, double half_height, double cell_size, Error *error);
void check_length(const char *key, double metres, double most, Error *error);

/* One step of a large body, or of one in a crowd, tests too much to run on the loop thread. */
static inline bool bulk_may_run_body(const QueryContext *turn, double cells, size_t shape_count)
{
    return turn->reader->scratch || (cells <= 8 && shape_count <= 16);
}
