/* A statement with its parameters, and the rows that it gives. All values are sent and read in
 * binary, apart from the statement's text. Every number is a bigint. */
#pragma once

#include <libpq-fe.h>

#include "engine/store/store.h"

enum {
    MAX_PARAMETERS = 24
};

typedef struct PgStatement {
    const char *text; /* static: a link prepares it once, and knows it by its address */
    int count;
    Buffer values[MAX_PARAMETERS];
} PgStatement;

/* Each adds the next parameter, and copies it. */
void statement_number(PgStatement *statement, int64_t number);
void statement_bytes(PgStatement *statement, Bytes bytes);
void statement_text(PgStatement *statement, const char *text);

/* These add an empty array, to be filled by the two after them. */
Buffer *statement_numbers(PgStatement *statement);
Buffer *statement_blobs(PgStatement *statement);
void array_add_number(Buffer *array, int64_t number);
void array_add(Buffer *array, Bytes bytes);

void statement_free(PgStatement *statement);

/* A result of one row. */
typedef PGresult Row;

/* It returns false to skip the rest. */
typedef bool RowVisitor(void *context, const Row *row);

/* A NUL follows them. */
Bytes row_bytes(const Row *row, int column);

/* 0 for NULL. */
int64_t row_number(const Row *row, int column);

/* For a row of one number: `context` is an int64_t. */
RowVisitor take_number;
