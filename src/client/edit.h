/* Writes and reads `edit`, `revert`, `watch` and `unwatch`. */
#pragma once

#include "client/requests.h"

extern const Method changed_notification;

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient);
TerrainEditResult edit_result_of(Reply *reply, uint64_t revision, const WireVolumes *volumes);
