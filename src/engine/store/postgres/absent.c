/* Replaces this folder's other files in a build without libpq. store_check_postgres() then refuses
 * every config that names a database. */
#include "engine/store/backend.h"

bool store_check_postgres(const char *address, Error *error)
{
    (void)address;
    return FAIL(error, ERROR_BAD_REQUEST,
                "this terraind was built without PostgreSQL; install libpq and build it again");
}

Store *postgres_open(DataFolder *folder, const StoreSettings *settings, Error *error)
{
    (void)folder;
    store_check_postgres(settings->postgres, error);
    return NULL;
}

Store *postgres_stage(DataFolder *folder, const StoreSettings *settings, Error *error)
{
    return postgres_open(folder, settings, error);
}

bool postgres_install(Store *staged, Error *error)
{
    (void)staged;
    return store_check_postgres(NULL, error);
}

bool postgres_exclude_others(Store *store, Error *error)
{
    return postgres_install(store, error);
}

bool postgres_inspect(const StoreSettings *settings, StoredWorld *stored, Error *error)
{
    (void)stored;
    return store_check_postgres(settings->postgres, error);
}
