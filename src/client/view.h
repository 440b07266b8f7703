/* Writes and reads `view`. */
#pragma once

#include "client/subscriptions.h"

extern const Method update_notification, lattice_notification;

ViewWriter write_view;
