/* An undo record says what one edit did to one level-0 brick: which samples it changed, and what
 * they were before. docs/storage.md gives its bytes. A record is scratch memory of one thread. */
#pragma once

#include "engine/ground/brick.h"

typedef struct UndoSample {
    uint16_t point;
    Sample before;
    union {
        bool changed_content; /* by an ordinary edit: its material, or whether it is solid */
        uint64_t back_to;     /* by a revert: the sample is again as it was at this revision */
    };
} UndoSample;

enum {
    MAX_UNDO_BYTES = 1 + BRICK_POINTS / 8 + BRICK_POINTS * (3 + sizeof(uint64_t))
};

typedef struct UndoRecord {
    bool is_of_revert;
    size_t count;
    UndoSample samples[BRICK_POINTS]; /* in order of point */
    uint8_t plain[MAX_UNDO_BYTES];
} UndoRecord;

/* Appends the record's data. Returns false when out of memory. */
bool undo_encode(BrickCodec *codec, UndoRecord *record, Buffer *out);

bool undo_decode(BrickCodec *codec, StoredBrick stored, UndoRecord *record, Error *error);
