/* Writes and reads `edit`, `watch` and `unwatch`. */
#pragma once

#include "client/requests.h"

extern const Method changed_notification;

void write_watch(Requests *requests, const TerrainWatch *watch, Recipient recipient);
TerrainBrush read_brush(Reply *reply, const Value *map);

Decoder decode_edit;
