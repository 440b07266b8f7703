/* What defines a world, and so what its edits lie on. Used at start, by one thread. */
#pragma once

#include "base/buffer.h"
#include "base/material.h"

typedef struct Setting {
    char key[48];   /* stays the same when a shape is renamed */
    char label[96]; /* as the config spells it */
    char value[112];
} Setting;

typedef struct Definition {
    Buffer settings; /* of Setting, the most telling first; check `failed` */
    Materials materials;
    bool material_used[MATERIAL_COUNT]; /* by an edit; known only to a store */
} Definition;

void definition_add(Definition *definition, const char *section, const char *key,
                    const char *value);

/* Writes numbers so that equal ones give equal text. */
void definition_add_numbers(Definition *definition, const char *section, const char *key,
                            const double *numbers, int count);

/* Files the settings from `first` on under a shape's number instead of its name. */
void definition_number_shape(Definition *definition, size_t first, size_t number);

size_t definition_size(const Definition *definition);

/* An error names the first setting that differs. */
bool definition_same_ground(const Definition *stored, const Definition *wanted, Error *error);

/* The ground must be the same. Materials may be added, and unused ones removed, but no stored id
 * may change its meaning. */
bool definition_keeps_edits(const Definition *stored, const Definition *wanted, Error *error);

/* For daemons that run side by side: each must be able to name what the others place. */
bool definition_same_materials(const Definition *stored, const Definition *wanted, Error *error);

/* Adds advice to the error of one of those three, and is false. */
bool definition_refuse(const char *way_out, Error *error);

/* From a list of ids with commas between, or NULL. */
void materials_read_used(const char *list, bool used[MATERIAL_COUNT]);

void definition_free(Definition *definition);
