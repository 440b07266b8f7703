#include "wire/frame.h"

#include <stdbool.h>

/* What follows a type byte: a big-endian count of `count_size` bytes, then `fixed` bytes. The
 * count is of payload bytes, or of groups of `group` elements. */
typedef struct Layout {
    uint8_t count_size, fixed, group;
    uint32_t count;
} Layout;

static Layout layout_of(uint8_t type)
{
    if (type >= 0x80 && type <= 0x8f) /* map */
        return (Layout){.group = 2, .count = type & 0x0f};
    if (type >= 0x90 && type <= 0x9f) /* array */
        return (Layout){.group = 1, .count = type & 0x0f};
    if (type >= 0xa0 && type <= 0xbf) /* str */
        return (Layout){.count = type & 0x1f};
    if (type >= 0xc4 && type <= 0xc6) /* bin */
        return (Layout){.count_size = (uint8_t)(1 << (type - 0xc4))};
    if (type >= 0xc7 && type <= 0xc9) /* ext */
        return (Layout){.count_size = (uint8_t)(1 << (type - 0xc7)), .fixed = 1};
    if (type >= 0xca && type <= 0xd3) /* float, uint, int */
        return (Layout){.fixed = (uint8_t)(1 << type % 4)};
    if (type >= 0xd4 && type <= 0xd8) /* fixext */
        return (Layout){.fixed = (uint8_t)(1 + (1 << (type - 0xd4)))};
    if (type >= 0xd9 && type <= 0xdb) /* str */
        return (Layout){.count_size = (uint8_t)(1 << (type - 0xd9))};
    if (type >= 0xdc && type <= 0xdf) /* array, map */
        return (Layout){.count_size = type % 2 ? 4 : 2, .group = type < 0xde ? 1 : 2};
    return (Layout){0};
}

/* Steps over one header and its payload, which may not have arrived yet. */
static FrameStatus scan_value(FrameScanner *scanner, const uint8_t *data, size_t size,
                              FrameLimits limits)
{
    const uint8_t never_used = 0xc1;
    bool is_envelope = scanner->offset == 0;
    uint8_t type = data[scanner->offset];
    Layout layout = layout_of(type);
    if (type == never_used || (is_envelope && layout.group != 1))
        return FRAME_FOREIGN;
    if (size - scanner->offset <= layout.count_size)
        return FRAME_PARTIAL;
    for (size_t i = 1; i <= layout.count_size; i++)
        layout.count = layout.count << 8 | data[scanner->offset + i];
    if (is_envelope && layout.count != 3 && layout.count != 4)
        return FRAME_FOREIGN;

    uint64_t elements = (uint64_t)layout.count * layout.group;
    uint64_t end = (uint64_t)scanner->offset + 1 + layout.count_size + layout.fixed +
                   (layout.group ? 0 : layout.count);
    if (end + elements > limits.bytes || scanner->elements + elements > limits.elements ||
        (layout.group && scanner->depth == FRAME_MAX_DEPTH))
        return FRAME_TOO_LARGE;
    scanner->offset = (size_t)end;
    scanner->elements += (size_t)elements;
    if (!is_envelope)
        scanner->left[scanner->depth - 1]--;
    if (elements > 0)
        scanner->left[scanner->depth++] = (uint32_t)elements;
    while (scanner->depth > 0 && scanner->left[scanner->depth - 1] == 0)
        scanner->depth--;
    return FRAME_WHOLE;
}

FrameStatus frame_scan(FrameScanner *scanner, const uint8_t *data, size_t size, FrameLimits limits,
                       size_t *length)
{
    while (scanner->offset == 0 || scanner->depth > 0) {
        if (scanner->offset >= size)
            return FRAME_PARTIAL;
        FrameStatus status = scan_value(scanner, data, size, limits);
        if (status != FRAME_WHOLE)
            return status;
    }
    if (scanner->offset > size)
        return FRAME_PARTIAL;
    *length = scanner->offset;
    scanner->offset = scanner->elements = 0;
    return FRAME_WHOLE;
}
