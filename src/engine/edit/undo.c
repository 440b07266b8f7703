#include "engine/edit/undo.h"

#include <inttypes.h>

enum {
    HEADER_BYTES = 1 + BRICK_POINTS / 8, /* whether it is a revert's, and a bit for each point */
    SAMPLE_PLANES = 3,
};

/* A plane holds the same byte of every sample, since like bytes compress best together. */
static size_t plane_count(const UndoRecord *record)
{
    return SAMPLE_PLANES + (record->is_of_revert ? sizeof(uint64_t) : 1);
}

bool undo_encode(BrickCodec *codec, UndoRecord *record, Buffer *out)
{
    const size_t count = record->count;
    uint8_t *plain = record->plain;
    memset(plain, 0, HEADER_BYTES);
    plain[0] = record->is_of_revert;
    for (size_t i = 0; i < count; i++) {
        const UndoSample *sample = &record->samples[i];
        uint8_t *bytes = plain + HEADER_BYTES + i;
        plain[1 + sample->point / 8] |= 1 << sample->point % 8;
        bytes[0] = (uint8_t)((uint16_t)sample->before.distance >> 8);
        bytes[count] = (uint8_t)sample->before.distance;
        bytes[2 * count] = sample->before.material;
        uint64_t rest = record->is_of_revert ? sample->back_to : sample->changed_content;
        for (size_t plane = SAMPLE_PLANES; plane < plane_count(record); plane++, rest >>= 8)
            bytes[plane * count] = (uint8_t)rest;
    }
    return codec_compress(codec, (Bytes){plain, HEADER_BYTES + plane_count(record) * count}, out);
}

static bool read_plain(UndoRecord *record, size_t size)
{
    const uint8_t *plain = record->plain;
    if (size < HEADER_BYTES || plain[0] > 1)
        return false;
    record->is_of_revert = plain[0];
    size_t count = 0;
    for (int byte = 0; byte < BRICK_POINTS / 8; byte++) {
        for (unsigned bits = plain[1 + byte]; bits; bits &= bits - 1)
            record->samples[count++].point = (uint16_t)(8 * byte + __builtin_ctz(bits));
    }
    record->count = count;
    if (size != HEADER_BYTES + plane_count(record) * count)
        return false;
    for (size_t i = 0; i < count; i++) {
        UndoSample *sample = &record->samples[i];
        const uint8_t *bytes = plain + HEADER_BYTES + i;
        sample->before = (Sample){(int16_t)(bytes[0] << 8 | bytes[count]), bytes[2 * count]};
        uint64_t rest = 0;
        for (size_t plane = plane_count(record); plane-- > SAMPLE_PLANES;)
            rest = rest << 8 | bytes[plane * count];
        if (record->is_of_revert)
            sample->back_to = rest;
        else
            sample->changed_content = rest;
    }
    return true;
}

bool undo_decode(BrickCodec *codec, StoredBrick stored, UndoRecord *record, Error *error)
{
    Error cause = {ERROR_INTERNAL, ""};
    size_t size;
    if (brick_is_intact(stored)) {
        const Bytes frame = {(const uint8_t *)stored.bytes.data + BRICK_CHECKSUM_SIZE,
                             stored.bytes.size - BRICK_CHECKSUM_SIZE};
        if (codec_decompress(codec, frame, record->plain, sizeof record->plain, &size, &cause) &&
            read_plain(record, size))
            return true;
    }
    if (cause.code != ERROR_INTERNAL)
        return error_no_memory(error);
    return FAIL(error, ERROR_INTERNAL, "an undo record of revision %" PRIu64 " is damaged",
                stored.version.revision);
}
