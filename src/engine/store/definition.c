#include "engine/store/definition.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/util.h"

#define GRAPH_PREFIX "graph."

size_t definition_size(const Definition *definition)
{
    return BUFFER_COUNT(&definition->settings, Setting);
}

static Setting *settings_of(const Definition *definition)
{
    return BUFFER_ITEMS(&definition->settings, Setting);
}

void definition_add(Definition *definition, const char *section, const char *key, const char *value)
{
    Setting setting = {0};
    snprintf(setting.key, sizeof setting.key, "%.20s.%s", section, key);
    snprintf(setting.label, sizeof setting.label, "[%s] %s", section, key);
    snprintf(setting.value, sizeof setting.value, "%s", value);
    BUFFER_PUSH(&definition->settings, setting);
}

NumberText definition_number(double number)
{
    NumberText out;
    snprintf(out.text, sizeof out.text, "%.15g", number + 0.0);
    if (strtod(out.text, NULL) != number)
        snprintf(out.text, sizeof out.text, "%.17g", number);
    return out;
}

void definition_add_numbers(Definition *definition, const char *section, const char *key,
                            const double *numbers, int count)
{
    char text[sizeof(Setting){0}.value] = "";
    for (int i = 0; i < count; i++) {
        const size_t size = strlen(text);
        snprintf(text + size, sizeof text - size, " %s", definition_number(numbers[i]).text);
    }
    definition_add(definition, section, key, text + 1);
}

void definition_add_graph_line(Definition *definition, uint64_t hash, const char *file, int line,
                               Bytes text)
{
    Setting setting = {0};
    snprintf(setting.key, sizeof setting.key, GRAPH_PREFIX "%016" PRIx64, hash);
    snprintf(setting.label, sizeof setting.label, "%.80s:%d", file, line);
    const char *start = text.data;
    for (size_t at = 0; at < text.size;) {
        size_t size = MIN(text.size - at, sizeof setting.value - 1);
        while (at + size < text.size && size > 1 && start[at + size] != ' ')
            size--;
        snprintf(setting.value, sizeof setting.value, "%.*s", (int)size, start + at);
        BUFFER_PUSH(&definition->settings, setting);
        at += size + 1;
    }
}

bool setting_is_graph_line(const Setting *setting)
{
    return strncmp(setting->key, GRAPH_PREFIX, strlen(GRAPH_PREFIX)) == 0;
}

void definition_number_shape(Definition *definition, size_t first, size_t number)
{
    for (size_t i = first; i < definition_size(definition); i++) {
        Setting *setting = &settings_of(definition)[i];
        char key[sizeof setting->key];
        snprintf(key, sizeof key, "shape%zu.%.16s", number, strrchr(setting->label, ' ') + 1);
        memcpy(setting->key, key, sizeof key);
    }
}

static int compare_keys(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Returns the first line of one graph that the other lacks, or NULL. */
static const Setting *first_line_apart(const Definition *one, const Definition *other)
{
    const size_t count = definition_size(other);
    const char **keys = calloc(count + 1, sizeof *keys);
    if (!keys)
        return NULL;
    for (size_t i = 0; i < count; i++)
        keys[i] = settings_of(other)[i].key;
    qsort(keys, count, sizeof *keys, compare_keys);
    const Setting *found = NULL;
    for (size_t i = 0; !found && i < definition_size(one); i++) {
        const Setting *setting = &settings_of(one)[i];
        const char *key = setting->key;
        if (setting_is_graph_line(setting) &&
            !bsearch(&key, keys, count, sizeof *keys, compare_keys))
            found = setting;
    }
    free(keys);
    return found;
}

/* One changed number can reorder a graph's lines, so they are compared as sets. A line comes after
 * those that it refers to, so the first new one is the cause. */
static bool explain_graphs(const Definition *stored, const Definition *wanted, Error *error)
{
    const Setting *was = first_line_apart(stored, wanted);
    const Setting *is = first_line_apart(wanted, stored);
    if (!was || !is)
        return false;
    /* Of two long lines, the parts that differ are shown. */
    while (strcmp(was->value, is->value) == 0 &&
           was + 1 < settings_of(stored) + definition_size(stored) &&
           strcmp(is[0].key, is[1].key) == 0) {
        was++;
        is++;
    }
    error_set(error, ERROR_CONFLICT,
              "%s: the recipe now has \"%s\", but the world was made with \"%s\"", is->label,
              is->value, was->value);
    return true;
}

uint64_t definition_hash_ground(const Definition *definition)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < definition_size(definition); i++) {
        const Setting *setting = &settings_of(definition)[i];
        hash = XXH3_64bits_withSeed(setting->key, strlen(setting->key), hash);
        hash = XXH3_64bits_withSeed(setting->value, strlen(setting->value), hash);
    }
    return hash;
}

bool definition_same_ground(const Definition *stored, const Definition *wanted, Error *error)
{
    /* Both lists were made in one order, so the first difference is the cause. */
    size_t shared = MIN(definition_size(stored), definition_size(wanted));
    for (size_t i = 0; i < shared; i++) {
        const Setting *was = &settings_of(stored)[i];
        const Setting *is = &settings_of(wanted)[i];
        if (strcmp(was->key, is->key) != 0 || strcmp(was->value, is->value) != 0) {
            if (setting_is_graph_line(is) && explain_graphs(stored, wanted, error))
                return false;
            return FAIL(error, ERROR_CONFLICT, "%s is now %s, but the world was made with %s = %s",
                        is->label, is->value, was->label, was->value);
        }
    }
    if (definition_size(stored) > shared) {
        return FAIL(error, ERROR_CONFLICT, "%s is gone, but the world was made with it",
                    settings_of(stored)[shared].label);
    }
    return definition_size(wanted) == shared ||
           FAIL(error, ERROR_CONFLICT, "%s is new, but the world was made without it",
                settings_of(wanted)[shared].label);
}

static bool keeps_materials(const Definition *stored, const Definition *wanted, Error *error)
{
    for (int id = FIRST_CUSTOM_MATERIAL; id < MATERIAL_COUNT; id++) {
        const char *was = stored->materials.by_id[id].name;
        const char *is = wanted->materials.by_id[id].name;
        uint8_t new_id;
        if (!was[0] || strcmp(was, is) == 0)
            continue;
        if (is[0]) {
            return FAIL(error, ERROR_CONFLICT, "[material.%s] has id %d, which is stored as %s", is,
                        id, was);
        }
        if (materials_find(&wanted->materials, was, strlen(was), &new_id, error)) {
            return FAIL(error, ERROR_CONFLICT, "[material.%s] has id %d, but is stored as id %d",
                        was, new_id, id);
        }
        if (stored->material_used[id]) {
            return FAIL(error, ERROR_CONFLICT, "[material.%s] with id %d is gone, but edits use it",
                        was, id);
        }
    }
    return true;
}

bool definition_keeps_edits(const Definition *stored, const Definition *wanted, Error *error)
{
    return definition_same_ground(stored, wanted, error) && keeps_materials(stored, wanted, error);
}

bool definition_refuse(const char *way_out, Error *error)
{
    Error cause = *error;
    return FAIL(error, cause.code, "%s. Change it back, or %s", cause.message, way_out);
}

bool definition_same_materials(const Definition *stored, const Definition *wanted, Error *error)
{
    for (int id = FIRST_CUSTOM_MATERIAL; id < MATERIAL_COUNT; id++) {
        const char *was = stored->materials.by_id[id].name;
        const char *is = wanted->materials.by_id[id].name;
        if (strcmp(was, is) != 0) {
            return FAIL(error, ERROR_CONFLICT, "[material.%s] with id %d is %s", is[0] ? is : was,
                        id, is[0] ? "new" : "gone");
        }
    }
    return true;
}

void materials_read_used(const char *list, bool used[MATERIAL_COUNT])
{
    memset(used, false, MATERIAL_COUNT);
    for (char *end; list && *list; list = end + (*end != '\0'))
        used[(uint8_t)strtol(list, &end, 10)] = true;
}

void definition_free(Definition *definition)
{
    buffer_free(&definition->settings);
}
