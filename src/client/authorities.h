/* Reads the authorities that a user trusts for TLS in place of the system's. */
#pragma once

#include <terrain/network.h>

#include "client/system/tls.h"

/* Gives `tls` each certificate in the network's `ca_file` and `ca_text`. Either may be NULL. */
bool authorities_read(Tls *tls, const TerrainNetwork *network, TerrainError *error);
