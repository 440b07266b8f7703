/* The public calls that open, drive and close a client. */
#pragma once

#include "client/connection.h"

/* What terrain_connect() gives to client_create(). */
extern const Coding client_coding;
