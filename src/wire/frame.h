/* Finds where a MessagePack-RPC message ends, and refuses one that passes the limits as soon as a
 * header shows it. msgpack-c allocates whatever a header states, so it is given only whole
 * messages. A scanner belongs to one stream; each byte is looked at once, however it arrives. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    FRAME_MAX_DEPTH = 16
};

typedef struct FrameLimits {
    size_t bytes;
    size_t elements; /* in all of a message's lists and maps */
} FrameLimits;

typedef enum FrameStatus {
    FRAME_PARTIAL,
    FRAME_WHOLE,
    FRAME_FOREIGN,
    FRAME_TOO_LARGE,
} FrameStatus;

/* A scanner that is all zeros is ready for the start of a message. */
typedef struct FrameScanner {
    size_t offset;
    size_t elements;
    int depth;
    uint32_t left[FRAME_MAX_DEPTH]; /* elements to come, in each open container */
} FrameScanner;

/* `data` starts at the message, and has only grown since the last call. FRAME_WHOLE sets `length`
 * and readies the scanner for the next message. */
FrameStatus frame_scan(FrameScanner *scanner, const uint8_t *data, size_t size, FrameLimits limits,
                       size_t *length);
