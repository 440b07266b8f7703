/* Token files. Used at start, by the daemon and by terrainctl. */
#pragma once

#include "base/error.h"

enum {
    MAX_TOKEN = 1024
};

typedef struct Token {
    char text[MAX_TOKEN + 1];
} Token;

/* Reads the token, without the blanks around it. No error shows the file's contents. */
bool token_read(const char *path, Token *token, Error *error);
