/* Writes and reads `edit`, `watch` and `unwatch`. */
#pragma once

#include "client/requests.h"

extern const Method changed_notification;

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient);
TerrainBrush read_brush(Reply *reply, const Value *map);
TerrainEditResult edit_result_of(Reply *reply, uint64_t revision, const WireVolumes *volumes);
