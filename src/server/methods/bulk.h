/* A read of many items, in slices that workers take on side by side. See task.h for threads. */
#pragma once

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
    Buffer lists[2]; /* the items' encoded results */
} Slice;

typedef struct BulkKind {
    /* Answers item `slice->next` into the slice's lists. After a yield it is called again. */
    Outcome (*answer)(Slice *slice, const QueryContext *turn);

    /* The key of each list. With none, the one item's result is pairs of the reply itself. */
    const char *keys[2];
} BulkKind;

/* The first member of each query's own struct. Slices only read it. */
struct Bulk {
    Task task;
    const BulkKind *kind;
    size_t count;
    size_t own_pairs; /* where there is no list: how many the result has */
    ShapeSet shape_set;
    Slice *slices;
    atomic_size_t reply_bytes;
};

/* NULL if the arguments have failed already, or memory has run out. */
void *bulk_create(Call *call, Args args, const BulkKind *kind, size_t size, size_t count);

/* Reads the moment, and starts the query or destroys it. Returns what its method should. */
bool bulk_start(Bulk *bulk, Args args);

/* The pairs `inside` and `hit`. */
void put_first_hit(Buffer *out, const RayResult *result, const Materials *materials);

/* Checks a ray from a request, and gives its direction unit length. */
void args_finish_ray(Args args, Ray *ray);

/* `origin`, `direction` and `t_max`; it keeps `t.min`. */
void args_ray(Args args, Ray *ray);
