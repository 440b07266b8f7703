#include "engine/store/postgres/statement.h"

#include <assert.h>
#include <endian.h>

enum {
    BYTEA_TYPE = 17,
    BIGINT_TYPE = 20,
};

/* The header of a binary array, as the server's array_recv() reads it. It is big-endian. */
typedef struct ArrayHead {
    uint32_t dimensions, may_have_nulls, type, length, first_index;
} ArrayHead;

void statement_bytes(PgStatement *statement, Bytes bytes)
{
    assert(statement->count < MAX_PARAMETERS);
    Buffer *value = &statement->values[statement->count++];
    /* libpq sends a NULL pointer as SQL's NULL, so even an empty value needs memory. */
    if (bytes.data && buffer_reserve(value, bytes.size + 1))
        buffer_append(value, bytes.data, bytes.size);
}

void statement_number(PgStatement *statement, int64_t number)
{
    statement_bytes(statement, (Bytes){&(uint64_t){htobe64((uint64_t)number)}, sizeof number});
}

void statement_text(PgStatement *statement, const char *text)
{
    statement_bytes(statement, (Bytes){text, text ? strlen(text) : 0});
}

static Buffer *statement_array(PgStatement *statement, uint32_t type)
{
    const ArrayHead head = {htobe32(1), htobe32(1), htobe32(type), 0, htobe32(1)};
    statement_bytes(statement, (Bytes){&head, sizeof head});
    return &statement->values[statement->count - 1];
}

Buffer *statement_numbers(PgStatement *statement)
{
    return statement_array(statement, BIGINT_TYPE);
}

Buffer *statement_blobs(PgStatement *statement)
{
    return statement_array(statement, BYTEA_TYPE);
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

void statement_free(PgStatement *statement)
{
    while (statement->count > 0)
        buffer_free(&statement->values[--statement->count]);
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
