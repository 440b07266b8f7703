/* The methods of the protocol. See call.h. */
#pragma once

#include "server/session/call.h"

bool method_hello(Call *call);
bool method_heartbeat(Call *call);
bool method_ticket(Call *call);
bool method_chunk(Call *call);
bool method_ray(Call *call);
bool method_rays(Call *call);
bool method_height(Call *call);
bool method_sample(Call *call);
bool method_sweep(Call *call);
bool method_cancel(Call *call);
bool method_stats(Call *call);
bool method_edit(Call *call);
bool method_view(Call *call);
bool method_watch(Call *call);
bool method_unwatch(Call *call);
bool method_log(Call *call);
bool method_backup(Call *call);
