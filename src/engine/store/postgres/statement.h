/* Builds a statement's parameters, and reads the rows that it returns. All values are sent and read
 * in binary, and every number is a bigint. A statement owns its parameters, and belongs to the
 * thread that builds it. */
#pragma once

#include <libpq-fe.h>

#include "engine/store/store.h"

enum {
    MAX_PARAMETERS = 32
};

typedef struct PgStatement {
    const char *text; /* static: a link prepares it once, and knows it by its address */
    int count;
    Buffer values[MAX_PARAMETERS];
} PgStatement;

/* Each of these adds a copy of a value as the next parameter. */
void statement_number(PgStatement *statement, int64_t number);
void statement_bytes(PgStatement *statement, Bytes bytes);
void statement_text(PgStatement *statement, const char *text);

/* These add an empty array as the next parameter. array_add_number() and array_add() fill it. */
Buffer *statement_numbers(PgStatement *statement);
Buffer *statement_blobs(PgStatement *statement);
void array_add_number(Buffer *array, int64_t number);
void array_add(Buffer *array, Bytes bytes);

void statement_free(PgStatement *statement);

/* A result of one row. */
typedef PGresult Row;

/* A visitor returns false to skip the remaining rows. */
typedef bool RowVisitor(void *context, const Row *row);

/* Returns a column's bytes, which the row owns. A NUL follows them. */
Bytes row_bytes(const Row *row, int column);

/* Returns a column's number, or 0 for SQL's NULL. */
int64_t row_number(const Row *row, int column);

/* Stores a row's first column in the int64_t at `context`. */
RowVisitor take_number;
