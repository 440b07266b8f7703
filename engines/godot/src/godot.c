#include "godot.h"

#include <string.h>

Godot godot;

bool godot_load(GDExtensionInterfaceGetProcAddress find)
{
    bool has_all = true;
#define LOAD(type, name)                                                                           \
    godot.name = (GDExtensionInterface##type)(void (*)(void))find(#name);                          \
    has_all &= godot.name != NULL;
    GODOT_FUNCTIONS(LOAD)
#undef LOAD
    return has_all;
}

StringName name_new(const char *ascii)
{
    StringName name;
    godot.string_name_new_with_latin1_chars(&name, ascii, false);
    return name;
}

void name_drop(StringName *name)
{
    godot.variant_get_ptr_destructor(TYPE(STRING_NAME))(name);
}

/* `argument` is NULL for none. */
static Variant call(const Variant *self, const char *method, const Variant *argument)
{
    StringName name = name_new(method);
    const GDExtensionConstVariantPtr arguments[] = {argument};
    Variant result;
    GDExtensionCallError error;
    godot.variant_call((Variant *)self, &name, arguments, argument != NULL, &result, &error);
    name_drop(&name);
    return result;
}

Variant singleton_call(const char *singleton, const char *method, const Variant *argument)
{
    StringName name = name_new(singleton);
    GDExtensionObjectPtr object = godot.global_get_singleton(&name);
    name_drop(&name);
    const Variant self = variant_from(TYPE(OBJECT), &object);
    return call(&self, method, argument);
}

static Variant construct(GDExtensionVariantType type)
{
    Variant variant;
    GDExtensionCallError error;
    godot.variant_construct(type, &variant, NULL, 0, &error);
    return variant;
}

Variant variant_from(GDExtensionVariantType type, void *value)
{
    Variant variant;
    godot.get_variant_from_type_constructor(type)(&variant, value);
    return variant;
}

Variant variant_bool(bool value)
{
    return variant_from(TYPE(BOOL), &(GDExtensionBool){value});
}

Variant variant_int(int64_t value)
{
    return variant_from(TYPE(INT), &value);
}

Variant variant_float(double value)
{
    return variant_from(TYPE(FLOAT), &value);
}

Variant variant_text(const char *utf8, size_t size)
{
    void *string;
    godot.string_new_with_utf8_chars_and_len2(&string, size ? utf8 : "", (GDExtensionInt)size);
    const Variant variant = variant_from(TYPE(STRING), &string);
    godot.variant_get_ptr_destructor(TYPE(STRING))(&string);
    return variant;
}

Variant variant_string(const char *utf8)
{
    return variant_text(utf8, strlen(utf8));
}

Variant variant_array(GDExtensionVariantType type, size_t count)
{
    const Variant array = construct(type), size = variant_int((int64_t)count);
    call(&array, "resize", &size);
    return array;
}

Variant variant_bytes(const void *bytes, size_t size)
{
    const Variant array = variant_array(TYPE(PACKED_BYTE_ARRAY), size);
    if (size > 0)
        memcpy(godot.packed_byte_array_operator_index(variant_value(&array), 0), bytes, size);
    return array;
}

Variant variant_doubles(const double *values, size_t count)
{
    const Variant array = variant_array(TYPE(PACKED_FLOAT64_ARRAY), count);
    memcpy(godot.packed_float64_array_operator_index(variant_value(&array), 0), values,
           count * sizeof *values);
    return array;
}

Variant variant_dictionary(void)
{
    return construct(TYPE(DICTIONARY));
}

void variant_drop(Variant *variant)
{
    godot.variant_destroy(variant);
}

GDExtensionVariantType variant_type(const Variant *variant)
{
    return godot.variant_get_type(variant);
}

void *variant_value(const Variant *variant)
{
    return godot.variant_get_ptr_internal_getter(variant_type(variant))((Variant *)variant);
}

size_t variant_size(const Variant *variant)
{
    const Variant size = call(variant, "size", NULL);
    return (size_t)(*(int64_t *)variant_value(&size));
}

char *variant_utf8(const Variant *string, size_t *size)
{
    const GDExtensionInt length = godot.string_to_utf8_chars(variant_value(string), NULL, 0);
    char *text = godot.mem_alloc((size_t)length + 1);
    godot.string_to_utf8_chars(variant_value(string), text, length);
    text[length] = '\0';
    if (size)
        *size = (size_t)length;
    return text;
}

uint8_t *bytes_data(const Variant *bytes)
{
    if (variant_size(bytes) == 0)
        return NULL;
    return godot.packed_byte_array_operator_index(variant_value(bytes), 0);
}

Variant *array_at(const Variant *array, size_t index)
{
    return godot.array_operator_index(variant_value(array), (GDExtensionInt)index);
}

Variant dictionary_keys(const Variant *dictionary)
{
    return call(dictionary, "keys", NULL);
}

Variant *dictionary_at(const Variant *dictionary, const Variant *key)
{
    return godot.dictionary_operator_index(variant_value(dictionary), key);
}

void dictionary_put(Variant *dictionary, const char *key, Variant value)
{
    Variant name = variant_string(key);
    Variant *place = dictionary_at(dictionary, &name);
    variant_drop(place);
    *place = value;
    variant_drop(&name);
}
