/* Gathers a view's updates into the one commit that the user sees. Each update is decoded as a
 * commit of its own, and is kept until the update that commits takes it in. */
#pragma once

#include "client/reply.h"

/* Takes an update that has no error. `*gathered` is the view's newest partial update, or NULL.
 * Returns the whole commit once there is one, or NULL. */
Reply *gather_update(Reply **gathered, Reply *update);
