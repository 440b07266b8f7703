/* The parts of Godot's C interface that the add-on uses, and Variants on top of them.
 *
 * A function that returns a Variant gives it to the caller, who drops it or passes it on. One that
 * takes a Variant by value takes it over. Any thread may call them once godot_load() has run. */
#pragma once

#include <gdextension_interface.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* These sizes are those of Godot's standard build, with 32-bit vectors. All zeros is null. */
typedef struct Variant {
    uint64_t opaque[3];
} Variant;

typedef struct StringName {
    void *opaque;
} StringName;

typedef struct Vector3 {
    float x, y, z;
} Vector3;

#define TYPE(name) GDEXTENSION_VARIANT_TYPE_##name

#define GODOT_FUNCTIONS(X)                                                                         \
    X(ArrayOperatorIndex, array_operator_index)                                                    \
    X(ClassdbConstructObject2, classdb_construct_object2)                                          \
    X(ClassdbRegisterExtensionClass4, classdb_register_extension_class4)                           \
    X(ClassdbRegisterExtensionClassMethod, classdb_register_extension_class_method)                \
    X(ClassdbUnregisterExtensionClass, classdb_unregister_extension_class)                         \
    X(DictionaryOperatorIndex, dictionary_operator_index)                                          \
    X(GetVariantFromTypeConstructor, get_variant_from_type_constructor)                            \
    X(GetVariantGetInternalPtrFunc, variant_get_ptr_internal_getter)                               \
    X(GlobalGetSingleton, global_get_singleton)                                                    \
    X(MemAlloc, mem_alloc)                                                                         \
    X(MemFree, mem_free)                                                                           \
    X(ObjectSetInstance, object_set_instance)                                                      \
    X(PackedByteArrayOperatorIndex, packed_byte_array_operator_index)                              \
    X(PackedFloat64ArrayOperatorIndex, packed_float64_array_operator_index)                        \
    X(PackedVector3ArrayOperatorIndex, packed_vector3_array_operator_index)                        \
    X(StringNameNewWithLatin1Chars, string_name_new_with_latin1_chars)                             \
    X(StringNewWithUtf8CharsAndLen2, string_new_with_utf8_chars_and_len2)                          \
    X(StringToUtf8Chars, string_to_utf8_chars)                                                     \
    X(VariantCall, variant_call)                                                                   \
    X(VariantConstruct, variant_construct)                                                         \
    X(VariantDestroy, variant_destroy)                                                             \
    X(VariantGetPtrDestructor, variant_get_ptr_destructor)                                         \
    X(VariantGetType, variant_get_type)

typedef struct Godot {
#define DECLARE(type, name) GDExtensionInterface##type name;
    GODOT_FUNCTIONS(DECLARE)
#undef DECLARE
} Godot;

extern Godot godot;

/* False if this Godot lacks one of the functions. */
bool godot_load(GDExtensionInterfaceGetProcAddress find);

/* Calls a method of one of Godot's singletons. `argument` is NULL for none. */
Variant singleton_call(const char *singleton, const char *method, const Variant *argument);

StringName name_new(const char *ascii);
void name_drop(StringName *name);

Variant variant_bool(bool value);
Variant variant_int(int64_t value);
Variant variant_float(double value);
Variant variant_text(const char *utf8, size_t size);
Variant variant_string(const char *utf8);
Variant variant_bytes(const void *bytes, size_t size);
Variant variant_doubles(const double *values, size_t count);
Variant variant_dictionary(void);

/* An Array of nulls, or a packed array whose items the caller must fill. */
Variant variant_array(GDExtensionVariantType type, size_t count);

/* Copies a value that is laid out as Godot's of that type. */
Variant variant_from(GDExtensionVariantType type, void *value);

void variant_drop(Variant *variant);

GDExtensionVariantType variant_type(const Variant *variant);

/* The value inside, such as an int64_t, a double or an Array. It lasts as long as the variant. */
void *variant_value(const Variant *variant);

/* The items of a Dictionary or of any array. */
size_t variant_size(const Variant *variant);

/* A String's text, with a terminator, for godot.mem_free(). `size` may be NULL. */
char *variant_utf8(const Variant *string, size_t *size);

/* NULL if the array is empty. */
uint8_t *bytes_data(const Variant *bytes);

Variant *array_at(const Variant *array, size_t index);

Variant dictionary_keys(const Variant *dictionary);

/* Adds the key, with null, if it is missing. */
Variant *dictionary_at(const Variant *dictionary, const Variant *key);

void dictionary_put(Variant *dictionary, const char *key, Variant value);
