/* Writes and reads `edit`, `revert`, `watch` and `unwatch`. */
#pragma once

#include "client/requests.h"

extern const Method changed_notification;

typedef struct EditId {
    char text[33]; /* 128 bits in hexadecimal */
} EditId;

/* An id for an edit that the user gave none, so that a retry is safe. */
EditId edit_random_id(TerrainClient *client);

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient);
TerrainEditResult edit_result_of(Reply *reply, uint64_t revision, const WireVolumes *volumes);
