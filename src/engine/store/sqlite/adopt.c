/* Compares the stored definition with the config's, and keeps it up to date. */
#include <stdio.h>
#include <string.h>

#include "engine/store/sqlite/sqlite.h"

static void copy_column(sqlite3_stmt *row, int column, char *to, size_t size)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    snprintf(to, size, "%s", text ? (const char *)text : "");
}

static void take_setting(sqlite3_stmt *row, Definition *stored)
{
    Setting setting = {0};
    copy_column(row, 0, setting.key, sizeof setting.key);
    copy_column(row, 1, setting.label, sizeof setting.label);
    copy_column(row, 2, setting.value, sizeof setting.value);
    BUFFER_PUSH(&stored->settings, setting);
}

static void take_material(sqlite3_stmt *row, Definition *stored)
{
    uint8_t id = (uint8_t)sqlite3_column_int(row, 0);
    copy_column(row, 1, stored->materials.by_id[id].name, MATERIAL_NAME_MAX + 1);
    stored->material_used[id] = sqlite3_column_int(row, 2);
}

static bool read_rows(Sqlite *store, const char *query, void (*take)(sqlite3_stmt *, Definition *),
                      Definition *stored, Error *error)
{
    sqlite3_stmt *row = NULL;
    int status = sqlite3_prepare_v2(store->db, query, -1, &row, NULL);
    while (row && (status = sqlite3_step(row)) == SQLITE_ROW)
        take(row, stored);
    bool ok = status == SQLITE_DONE || sql_failed(store, error);
    sqlite3_finalize(row);
    return ok && (!stored->settings.failed || error_no_memory(error));
}

/* Runs a statement on a number and some texts. `prepared` starts as NULL, and keeps the statement
 * for more rows until the caller finalizes it. */
static bool insert_row(Sqlite *store, const char *statement, sqlite3_stmt **prepared, int number,
                       const char *const *texts, Error *error)
{
    if (!*prepared && sqlite3_prepare_v2(store->db, statement, -1, prepared, NULL) != SQLITE_OK)
        return sql_failed(store, error);
    sqlite3_reset(*prepared);
    sqlite3_bind_int(*prepared, 1, number);
    for (int i = 0; texts[i]; i++)
        sqlite3_bind_text(*prepared, 2 + i, texts[i], -1, SQLITE_STATIC);
    return sqlite3_step(*prepared) == SQLITE_DONE || sql_failed(store, error);
}

static bool write_settings(Sqlite *store, const Definition *definition, Error *error)
{
    sqlite3_stmt *insert = NULL;
    bool ok = sql_run(store, "DELETE FROM definition;" SQL_NEW_EPOCH, error);
    for (size_t i = 0; ok && i < definition_size(definition); i++) {
        const Setting *setting = &BUFFER_ITEMS(&definition->settings, Setting)[i];
        ok =
            insert_row(store, "INSERT INTO definition VALUES (?, ?, ?, ?)", &insert, (int)i,
                       (const char *[]){setting->key, setting->label, setting->value, NULL}, error);
    }
    sqlite3_finalize(insert);
    return ok;
}

static bool same_material(const Definition *a, const Definition *b, int id)
{
    return strcmp(a->materials.by_id[id].name, b->materials.by_id[id].name) == 0;
}

static bool write_materials(Sqlite *store, const Definition *stored, const Definition *wanted,
                            Error *error)
{
    bool ok = true;
    for (int id = 0; ok && id < MATERIAL_COUNT; id++) {
        const char *name = wanted->materials.by_id[id].name;
        const char *change = name[0] ? "REPLACE INTO materials VALUES (?, ?, 0)"
                                     : "DELETE FROM materials WHERE id = ?";
        sqlite3_stmt *prepared = NULL;
        ok = same_material(stored, wanted, id) ||
             insert_row(store, change, &prepared, id, (const char *[]){name[0] ? name : NULL, NULL},
                        error);
        sqlite3_finalize(prepared);
    }
    return ok;
}

static bool adopt(Sqlite *store, const Definition *stored, const Definition *wanted,
                  StoreHead *head, Error *error)
{
    bool same_ground = definition_same_ground(stored, wanted, error);
    /* If nothing has changed, nothing is written, so a full disk does not stop a start. */
    return sql_run(store, "BEGIN", error) &&
           (same_ground || write_settings(store, wanted, error)) &&
           write_materials(store, stored, wanted, error) && sql_run(store, "COMMIT", error) &&
           sql_read_head(store, head, error);
}

/* Reads the stored definition and checks it against `wanted`. The caller always frees `stored`. */
static bool read_and_compare(Sqlite *store, Definition *stored, const Definition *wanted,
                             const StoreHead *head, Error *error)
{
    return read_rows(store, "SELECT key, label, value FROM definition ORDER BY position",
                     take_setting, stored, error) &&
           read_rows(store, "SELECT id, name, used FROM materials", take_material, stored, error) &&
           (head->revision == 0 || definition_keeps_edits(stored, wanted, error) ||
            definition_refuse("use another data folder", error));
}

bool sql_adopt(Sqlite *store, const Definition *definition, StoreHead *head, Error *error)
{
    Definition stored = {0};
    bool ok = read_and_compare(store, &stored, definition, head, error) &&
              adopt(store, &stored, definition, head, error);
    definition_free(&stored);
    return ok;
}

bool sql_check_definition(Sqlite *store, const Definition *definition, const StoreHead *head,
                          Error *error)
{
    Definition stored = {0};
    bool ok = read_and_compare(store, &stored, definition, head, error);
    definition_free(&stored);
    return ok;
}
