/* What the files for Windows share. */
#pragma once

#include <winsock2.h>
#include <ws2tcpip.h>

#include "client/system/system.h"

/* Fills `cause` with the system's words for an error code, and returns false. */
bool windows_fail(Cause *cause, DWORD code);

/* Converts UTF-8. Returns false if it is not that, or does not fit. */
bool windows_widen(const char *text, wchar_t *wide, int capacity);
