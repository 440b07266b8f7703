/* The modes of terraind that work on the stored world and then exit. They run on the main thread,
 * and print their result on standard output. */
#pragma once

#include "config/config.h"

bool maintenance_check(const Config *config, Error *error);
bool maintenance_restore(const Config *config, const char *backup, Error *error);
bool maintenance_copy(const Config *config, bool to_postgres, Error *error);

/* Looks at the stored world without changing it. Fails if that world would refuse the config, or if
 * the config has an `unless_stored` error and the world has no edits. */
bool maintenance_inspect(const Config *config, StoredWorld *stored, Error *error);
