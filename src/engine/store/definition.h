/* A world's definition: the settings and materials that decide its unedited ground. A store keeps
 * the definition, because edits make sense only on the ground that they were made on. The caller
 * owns a Definition, and one thread uses it at start-up. */
#pragma once

#include "base/buffer.h"
#include "base/material.h"

typedef struct Setting {
    char key[48];   /* stays the same when a shape is renamed */
    char label[96]; /* as the config spells it */
    char value[112];
} Setting;

typedef struct Definition {
    Buffer settings; /* of Setting, the most significant first; check `failed` after adding */
    Materials materials;
    bool material_used[MATERIAL_COUNT]; /* whether an edit uses each; only a store knows this */
} Definition;

void definition_add(Definition *definition, const char *section, const char *key,
                    const char *value);

typedef struct NumberText {
    char text[32];
} NumberText;

/* Equal numbers always give equal text, which reads back exactly. */
NumberText definition_number(double number);

/* Adds a setting whose value is a list of numbers. */
void definition_add_numbers(Definition *definition, const char *section, const char *key,
                            const double *numbers, int count);

/* Adds a line of a recipe's graph, as one setting or, if it is long, as several. `hash` must change
 * with the line and with any line that it refers to. */
void definition_add_graph_line(Definition *definition, uint64_t hash, const char *file, int line,
                               Bytes text);
bool setting_is_graph_line(const Setting *setting);

/* Keys the settings from index `first` on by a shape's number, so that the shape can be renamed. */
void definition_number_shape(Definition *definition, size_t first, size_t number);

size_t definition_size(const Definition *definition);

/* A hash that is equal for definitions that give the same ground. */
uint64_t definition_hash_ground(const Definition *definition);

/* Checks that two definitions give the same ground. The error names the first setting that
 * differs. */
bool definition_same_ground(const Definition *stored, const Definition *wanted, Error *error);

/* Checks that stored edits keep their meaning under `wanted`. The ground must be the same.
 * Materials may be added, and unused ones removed, but no stored id may change its meaning. */
bool definition_keeps_edits(const Definition *stored, const Definition *wanted, Error *error);

/* Checks that the materials are identical. Daemons that share a world need this, because each must
 * be able to name what the others place. */
bool definition_same_materials(const Definition *stored, const Definition *wanted, Error *error);

/* Appends advice to the error from one of the three checks above, and returns false. */
bool definition_refuse(const char *way_out, Error *error);

/* Sets `used` from a comma-separated list of material ids. A NULL list is empty. */
void materials_read_used(const char *list, bool used[MATERIAL_COUNT]);

void definition_free(Definition *definition);
