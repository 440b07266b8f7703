/* Turns a reply's values into a result that the library's user owns.
 *
 * The readers never fail outright: a value that is missing or of the wrong kind reads as zero and
 * sets `malformed`, which is checked once at the end. Unknown keys are ignored. */
#pragma once

#include <terrain/terrain.h>

#include "wire/value.h"

typedef struct Reply {
    struct Reply *next;
    TerrainEventType type;
    TerrainRequest request;
    const TerrainError *error;
    const TerrainInfo *info; /* only while decoding; NULL before hello */
    bool malformed;
    bool is_partial;       /* an update that is not a commit */
    struct Reply *earlier; /* owned: the update before this one in its commit */
    msgpack_zone zone;     /* all that the result points to */
    _Alignas(max_align_t) char result[];
} Reply;

/* NULL when out of memory. The result is all zeros. */
Reply *reply_create(size_t result_size);
void reply_destroy(Reply *reply);
void reply_destroy_list(Reply *first); /* follows `next` */

/* Zeroed memory that lasts as long as the reply. NULL, and malformed, when there is none. */
void *reply_allocate(Reply *reply, size_t count, size_t size);

int64_t read_integer(Reply *reply, const Value *value, int64_t min, int64_t max);
uint64_t read_count(Reply *reply, const Value *value);
double read_number(Reply *reply, const Value *value);
TerrainVec3 read_vector(Reply *reply, const Value *value);
const char *read_string(Reply *reply, const Value *value);
TerrainBytes read_copy(Reply *reply, const Value *value); /* followed by a NUL */
List read_list(Reply *reply, const Value *value);
msgpack_object_map read_map(Reply *reply, const Value *value);
TerrainCounts read_counts(Reply *reply, const Value *map);
const TerrainError *read_error(Reply *reply, const Value *value);

/* The place of a string among `names`, which end with NULL; −1 for a name newer than this library.
 */
int read_choice(Reply *reply, const Value *value, const char *const *names);

/* False if it is missing. */
bool read_flag(Reply *reply, const Value *value);

/* A decoder fills the public struct at `result`. */
typedef void Decoder(Reply *reply, const Value *value, void *result);
