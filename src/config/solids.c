/* Reads the [material.NAME] and [shape.NAME] sections. */
#include <string.h>

#include "config/world.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"

static const char *const op_names[] = {[OP_ADD] = "add",
                                       [OP_SUBTRACT] = "subtract",
                                       [OP_INTERSECT] = "intersect",
                                       [OP_PAINT] = "paint",
                                       NULL};

static void read_color(Section section, uint8_t color[3])
{
    double channels[3] = {color[0], color[1], color[2]};
    section_numbers(section, "color", channels, 3, 3);
    for (int i = 0; i < 3; i++) {
        if (channels[i] < 0 || channels[i] > UINT8_MAX || channels[i] != floor(channels[i]))
            section_fail(section, "color", "color must be three whole numbers from 0 to 255");
        else
            color[i] = (uint8_t)channels[i];
    }
}

/* Reads the keys that are no part of the world's definition, and so may change at any start. */
static void read_traits(Section section, Material *material)
{
    read_color(section, material->color);
    section_flag(section, "unbreakable", &material->is_unbreakable);
}

void config_read_materials(Materials *materials, Ini *ini)
{
    static const char *const keys[] = {"id", "color", "unbreakable", NULL};
    materials_init(materials);
    for (Section section = {.ini = ini}; ini_next_section(&section, "material.", keys);) {
        const char *name = section.heading->value + strlen("material.");
        size_t size = strlen(name);
        uint8_t known;
        int64_t id = 0;
        if (size > MATERIAL_NAME_MAX || strspn(name, NAME_CHARACTERS) < size) {
            section_fail(section, NULL, "a material's name is up to %d letters, digits, _ and -",
                         MATERIAL_NAME_MAX);
        } else if (materials_find(materials, name, size, &known, &(Error){0})) {
            if (section_integer(section, "id", 0, MATERIAL_COUNT - 1, &id) && id != known) {
                section_fail(section, NULL, "%s is built in, with id %d; choose another name", name,
                             known);
            }
            read_traits(section, &materials->by_id[known]);
        } else if (!section_integer(section, "id", FIRST_CUSTOM_MATERIAL, MATERIAL_COUNT - 1,
                                    &id)) {
            section_fail(section, NULL, "a material needs an id, from 16 to 255");
        } else if (material_exists(materials, (int)id)) {
            section_fail(section, "id", "id %d is taken by %s", (int)id, materials->by_id[id].name);
        } else {
            materials->by_id[id] = (Material){.color = {128, 128, 128}};
            memcpy(materials->by_id[id].name, name, size + 1);
            read_traits(section, &materials->by_id[id]);
        }
    }
}

static void define_shape(Definition *definition, Section section, const ShapeSpec *spec,
                         size_t number)
{
    const char *name = section.heading->value;
    size_t first = definition_size(definition);
    definition_add(definition, name, "kind", spec->kind->name);
    definition_add(definition, name, "op", op_names[spec->op]);
    definition_add(definition, name, "material", definition->materials.by_id[spec->material].name);
    for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
        if (shape_kind_takes(spec->kind, key)) {
            definition_add_numbers(definition, name, shape_key_names[key], spec->numbers[key],
                                   shape_key_sizes[key]);
        }
    }
    definition_number_shape(definition, first, number);
}

static void read_shape_names(Section section, const Materials *materials, ShapeSpec *spec)
{
    int op = OP_ADD;
    section_choice(section, "op", op_names, &op);
    spec->op = (ShapeOp)op;

    Error cause;
    const char *kind = section_text(section, "kind");
    spec->kind = kind ? shape_kind_find(kind, strlen(kind), &cause) : NULL;
    if (!spec->kind)
        section_fail(section, "kind", "%s", kind ? cause.message : "a shape needs a kind");

    const char *material = section_text(section, "material");
    if (material && !materials_find(materials, material, strlen(material), &spec->material, &cause))
        section_fail(section, "material", "%s", cause.message);
    if (spec->op == OP_PAINT && !material)
        section_fail(section, "op", "a shape that paints needs a material");
}

void config_read_shapes(WorldConfig *world, Ini *ini)
{
    Field *field = &world->field;
    const char *keys[SHAPE_KEY_COUNT + 4] = {"op", "kind", "material"};
    memcpy(keys + 3, shape_key_names, sizeof shape_key_names);

    Buffer shapes = {0};
    for (Section section = {.ini = ini}; ini_next_section(&section, "shape.", keys);) {
        ShapeSpec spec = SHAPE_DEFAULTS;
        read_shape_names(section, &world->definition.materials, &spec);
        for (ShapeKey key = 0; key < SHAPE_KEY_COUNT; key++) {
            int size = shape_key_sizes[key];
            if (section_numbers(section, shape_key_names[key], spec.numbers[key], size, size))
                spec.given |= 1U << key;
        }
        if (spec.op == OP_PAINT && spec.numbers[SHAPE_BLEND][0] != 0)
            section_fail(section, "blend", "a shape that paints has no blend");
        if (BUFFER_COUNT(&shapes, Shape) == MAX_INDEXED_SHAPES)
            section_fail(section, NULL, "past the limit of %d shapes", MAX_INDEXED_SHAPES);
        Shape shape;
        ShapeKey culprit;
        Error cause;
        if (!ini_ok(ini))
            break;
        if (!shape_make(&spec, field->cell_size, &shape, &culprit, &cause))
            section_fail(section, shape_key_names[culprit], "%s", cause.message);
        else if (!BUFFER_PUSH(&shapes, shape))
            error_no_memory(ini->error);
        else
            define_shape(&world->definition, section, &spec, BUFFER_COUNT(&shapes, Shape));
    }
    field->shapes = BUFFER_ITEMS(&shapes, Shape);
    field->shape_count = BUFFER_COUNT(&shapes, Shape);
    if (ini_ok(ini) && !shape_index_init(&field->index, field->shapes, field->shape_count))
        error_no_memory(ini->error);
}
