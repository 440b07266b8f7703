/* Writes and reads `view`. */
#pragma once

#include "client/requests.h"

extern const Method update_notification;

void write_view(Requests *requests, const TerrainView *view, Recipient recipient);
