#include "engine/store/postgres/query.h"

#include <assert.h>
#include <endian.h>

enum {
    BYTEA_TYPE = 17,
    BIGINT_TYPE = 20,
};

/* As the server's array_recv() reads it: big-endian. */
typedef struct ArrayHead {
    uint32_t dimensions, may_have_nulls, type, length, first_index;
} ArrayHead;

void query_bytes(Query *query, Bytes bytes)
{
    assert(query->count < MAX_PARAMETERS);
    Buffer *value = &query->values[query->count++];
    /* A value with no memory is NULL. */
    if (bytes.data && buffer_reserve(value, bytes.size + 1))
        buffer_append(value, bytes.data, bytes.size);
}

void query_number(Query *query, int64_t number)
{
    query_bytes(query, (Bytes){&(uint64_t){htobe64((uint64_t)number)}, sizeof number});
}

void query_text(Query *query, const char *text)
{
    query_bytes(query, (Bytes){text, text ? strlen(text) : 0});
}

static Buffer *query_array(Query *query, uint32_t type)
{
    const ArrayHead head = {htobe32(1), htobe32(1), htobe32(type), 0, htobe32(1)};
    query_bytes(query, (Bytes){&head, sizeof head});
    return &query->values[query->count - 1];
}

Buffer *query_numbers(Query *query)
{
    return query_array(query, BIGINT_TYPE);
}

Buffer *query_blobs(Query *query)
{
    return query_array(query, BYTEA_TYPE);
}

void array_add(Buffer *array, Bytes bytes)
{
    const uint32_t size = htobe32(bytes.data ? (uint32_t)bytes.size : UINT32_MAX);
    if (!BUFFER_PUSH(array, size) || (bytes.data && !buffer_append(array, bytes.data, bytes.size)))
        return;
    ArrayHead *head = BUFFER_ITEMS(array, ArrayHead);
    head->length = htobe32(be32toh(head->length) + 1);
}

void array_add_number(Buffer *array, int64_t number)
{
    array_add(array, (Bytes){&(uint64_t){htobe64((uint64_t)number)}, sizeof number});
}

void query_free(Query *query)
{
    while (query->count > 0)
        buffer_free(&query->values[--query->count]);
}

Bytes row_bytes(const Row *row, int column)
{
    if (PQgetisnull(row, 0, column))
        return (Bytes){0};
    return (Bytes){PQgetvalue(row, 0, column), (size_t)PQgetlength(row, 0, column)};
}

int64_t row_number(const Row *row, int column)
{
    uint64_t number = 0;
    Bytes bytes = row_bytes(row, column);
    if (bytes.data && bytes.size == sizeof number)
        memcpy(&number, bytes.data, sizeof number);
    return (int64_t)be64toh(number);
}

bool take_number(void *context, const Row *row)
{
    *(int64_t *)context = row_number(row, 0);
    return false;
}
