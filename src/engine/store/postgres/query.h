/* A statement with its parameters, and the rows that it gives. All values are sent and read in
 * binary, apart from the statement's text. Every number is a bigint. */
#pragma once

#include <libpq-fe.h>

#include "engine/store/store.h"

enum {
    MAX_PARAMETERS = 24
};

typedef struct Query {
    const char *text; /* static: a link prepares it once, and knows it by its address */
    int count;
    Buffer values[MAX_PARAMETERS];
} Query;

/* Each adds the next parameter, and copies it. */
void query_number(Query *query, int64_t number);
void query_bytes(Query *query, Bytes bytes);
void query_text(Query *query, const char *text);

/* These add an empty array, to be filled by the two after them. */
Buffer *query_numbers(Query *query);
Buffer *query_blobs(Query *query);
void array_add_number(Buffer *array, int64_t number);
void array_add(Buffer *array, Bytes bytes);

void query_free(Query *query);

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
