/* Moves connections on: all of a connection's progress is made in its turns. Loop thread only. */
#pragma once

#include "server/net/connection.h"

/* For the Sockets and the Scheduler of a Connections. */
extern const SocketEvents connection_events;
void connection_take_turn(Turn *turn);
