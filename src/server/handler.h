/* Joins the network layer to sessions, methods and the site. Its context is the Service. */
#pragma once

#include "server/net/connection.h"

extern const Handler session_handler;
