/* Gathers a view's updates into the one commit that the user sees. Each update is decoded as a
 * commit of its own, and is kept until the update that commits takes it in. */
#pragma once

#include "client/reply.h"

/* Takes an update. `gathered` lists the newest partial update of each view. Returns what there is
 * to deliver, or NULL. */
Reply *gather_update(Reply **gathered, Reply *update);
