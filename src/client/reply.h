/* Turns a reply's values into a result that the library's user owns.
 *
 * The readers never fail outright: a value that is missing or of the wrong kind reads as zero and
 * sets `malformed`, which is checked once at the end. Unknown keys are ignored. */
#pragma once

#include <terrain/terrain.h>

#include "base/error.h"
#include "wire/value.h"

typedef struct Reply {
    struct Reply *next;
    TerrainEventType type;
    TerrainRequest request;
    const TerrainError *error;
    const TerrainInfo *info;       /* only while decoding; NULL before hello */
    struct LatticeReader *lattice; /* only while decoding the reply to a request for that format */
    bool malformed;
    bool is_damaged;       /* its lattice data is, and the request can be sent again */
    bool is_partial;       /* an update that is not a commit */
    struct Reply *earlier; /* owned: the update before this one in its commit */
    msgpack_zone zone;     /* all that the result points to */
    _Alignas(double) char result[];
} Reply;

/* NULL when out of memory. The result is all zeros. */
Reply *reply_create(size_t result_size);
void reply_destroy(Reply *reply);
void reply_destroy_list(Reply *first); /* follows `next` */

/* Zeroed memory that lasts as long as the reply. NULL, and malformed, when there is none. */
void *reply_allocate(Reply *reply, size_t count, size_t size);

/* Puts the value of each of `keys`, which end with NULL, in `values`, which must be all NULL. */
void find_values(const Value *map, const char *const *keys, const Value **values);

/* What these return points into the message. */
int64_t read_integer(Reply *reply, const Value *value);
uint64_t read_count(Reply *reply, const Value *value);
double read_number(Reply *reply, const Value *value);
void read_integers(Reply *reply, const Value *value, int64_t *integers, size_t count);
void read_numbers(Reply *reply, const Value *value, double *numbers, size_t count);
Text read_text(Reply *reply, const Value *value);
Bytes read_bytes(Reply *reply, const Value *value);
Collection read_list(Reply *reply, const Value *value);
Collection read_map(Reply *reply, const Value *value);

/* Returns false for a missing value, which is not malformed. */
bool read_flag(Reply *reply, const Value *value);

/* Returns the string's place among `names`, which end with NULL, or −1 for a name that is newer
 * than this library. */
int read_choice(Reply *reply, const Value *value, const char *const *names);

/* A code that libterrain has no constant for becomes ERROR_CODE_COUNT, and goes in the message. */
const Error *read_wire_error(Reply *reply, const Value *value);

/* Returns the integer if it is in the range. Otherwise the reply is malformed, and it returns 0. */
int64_t in_range(Reply *reply, int64_t integer, int64_t min, int64_t max);

/* What these return lasts as long as the reply. A copy of bytes is followed by a NUL. */
TerrainBytes copy_bytes(Reply *reply, Bytes bytes);
const char *copy_text(Reply *reply, Text text);
TerrainCounts copy_counts(Reply *reply, Collection map);
const TerrainError *copy_error(Reply *reply, const Error *error);

/* A decoder fills the public struct at `result`. */
typedef void Decoder(Reply *reply, const Value *value, void *result);

/* Records whether an optional field is present, and returns that. */
static inline bool set_flag(bool *flag, bool is_present)
{
    return *flag = is_present;
}
