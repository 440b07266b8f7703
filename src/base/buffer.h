/* A growable array of bytes, which one thread at a time owns. A zeroed Buffer is empty. A failed
 * allocation sets `failed` and drops later appends, so a caller can check once at the end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "core/compiler.h"

/* Bytes that something else owns. Where they are optional, NULL `data` means none. */
typedef struct Bytes {
    const void *data;
    size_t size;
} Bytes;

typedef struct Buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
} Buffer;

/* They last until the buffer is next changed. */
static inline Bytes bytes_of(const Buffer *buffer)
{
    return (Bytes){buffer->data, buffer->size};
}

/* Makes room for `more` bytes after the present ones. */
bool buffer_reserve(Buffer *buffer, size_t more);

static inline bool buffer_append(Buffer *buffer, const void *data, size_t size)
{
    bool has_room = !buffer->failed && size <= buffer->capacity - buffer->size;
    if (!has_room && !buffer_reserve(buffer, size))
        return false;
    if (size > 0)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
    return true;
}

/* Appends formatted text, without a NUL. */
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);

/* Drops bytes from the front. */
void buffer_consume(Buffer *buffer, size_t size);

/* Frees the memory, and leaves an empty buffer that can be used again. */
void buffer_free(Buffer *buffer);

/* These macros use a buffer as an array of one type. */
#define BUFFER_PUSH(buffer, item) buffer_append(buffer, &(item), sizeof(item))
#define BUFFER_ITEMS(buffer, Type) ((Type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, Type) ((buffer)->size / sizeof(Type))
