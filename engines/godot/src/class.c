/* The extension's entry point, which registers TerrainNative with Godot. */
#include "native.h"

#define CLASS_NAME "TerrainNative"
#define PARENT_NAME "RefCounted"

/* From Godot's PropertyUsageFlags. */
enum {
    USAGE_DEFAULT = 6,
    USAGE_NIL_IS_VARIANT = 131072,
};

static GDExtensionObjectPtr create_instance(void *userdata, GDExtensionBool postinitialize)
{
    (void)userdata;
    (void)postinitialize; /* a RefCounted does nothing on that notification */
    StringName parent = name_new(PARENT_NAME), name = name_new(CLASS_NAME);
    GDExtensionObjectPtr object = godot.classdb_construct_object2(&parent);
    Native *native = godot.mem_alloc(sizeof *native);
    *native = (Native){0};
    godot.object_set_instance(object, &name, native);
    name_drop(&parent);
    name_drop(&name);
    return object;
}

static void free_instance(void *userdata, GDExtensionClassInstancePtr instance)
{
    (void)userdata;
    Native *native = instance;
    terrain_close(native->client);
    variant_drop(&native->hello);
    godot.mem_free(native);
}

static int32_t count_parameters(const NativeMethod *method)
{
    int32_t count = 0;
    while (method->parameters[count].name)
        count++;
    return count;
}

static GDExtensionCallError check_call(const NativeMethod *method, const Native *native,
                                       const Variant *const *arguments, GDExtensionInt count)
{
    const int32_t expected = count_parameters(method);
    if (count < expected)
        return (GDExtensionCallError){GDEXTENSION_CALL_ERROR_TOO_FEW_ARGUMENTS, 0, expected};
    if (count > expected)
        return (GDExtensionCallError){GDEXTENSION_CALL_ERROR_TOO_MANY_ARGUMENTS, 0, expected};
    for (int32_t i = 0; i < expected; i++) {
        const GDExtensionVariantType type = method->parameters[i].type;
        if (variant_type(arguments[i]) != type)
            return (GDExtensionCallError){GDEXTENSION_CALL_ERROR_INVALID_ARGUMENT, i,
                                          (int32_t)type};
    }
    if (!native->client && !method->needs_no_client)
        return (GDExtensionCallError){.error = GDEXTENSION_CALL_ERROR_INSTANCE_IS_NULL};
    return (GDExtensionCallError){.error = GDEXTENSION_CALL_OK};
}

static void call_method(void *userdata, GDExtensionClassInstancePtr instance,
                        const GDExtensionConstVariantPtr *given, GDExtensionInt count,
                        GDExtensionVariantPtr result, GDExtensionCallError *error)
{
    const NativeMethod *method = userdata;
    const Variant *const *arguments = (const Variant *const *)given;
    *error = check_call(method, instance, arguments, count);
    if (error->error == GDEXTENSION_CALL_OK)
        *(Variant *)result = method->run(instance, arguments);
}

/* Godot calls a vararg method only with Variants, so one calling convention serves. */
static void register_method(GDExtensionClassLibraryPtr library, const StringName *class_name,
                            const NativeMethod *method)
{
    void *empty = NULL; /* as a String and as a StringName */
    const int32_t count = count_parameters(method);
    StringName name = name_new(method->name), names[MOST_PARAMETERS];
    GDExtensionPropertyInfo parameters[MOST_PARAMETERS];
    GDExtensionClassMethodArgumentMetadata metadata[MOST_PARAMETERS] = {0};
    for (int32_t i = 0; i < count; i++) {
        names[i] = name_new(method->parameters[i].name);
        parameters[i] = (GDExtensionPropertyInfo){
            method->parameters[i].type, &names[i], &empty, 0, &empty, USAGE_DEFAULT};
    }
    GDExtensionPropertyInfo result = {TYPE(NIL), &empty, &empty, 0, &empty, USAGE_NIL_IS_VARIANT};
    const GDExtensionClassMethodInfo info = {
        .name = &name,
        .method_userdata = (void *)method,
        .call_func = call_method,
        .method_flags = GDEXTENSION_METHOD_FLAG_NORMAL | GDEXTENSION_METHOD_FLAG_VARARG,
        .has_return_value = true,
        .return_value_info = &result,
        .argument_count = (uint32_t)count,
        .arguments_info = parameters,
        .arguments_metadata = metadata,
    };
    godot.classdb_register_extension_class_method(library, class_name, &info);
    for (int32_t i = 0; i < count; i++)
        name_drop(&names[i]);
    name_drop(&name);
}

/* A headless import loads no script by itself. That script says why it is needed. */
static void guard_first_import(void)
{
    const Variant loop = singleton_call("Engine", "get_main_loop", NULL);
    GDExtensionObjectPtr running = NULL;
    if (variant_type(&loop) == TYPE(OBJECT))
        running = *(GDExtensionObjectPtr *)variant_value(&loop);
    if (!running)
        return;
    Variant path = variant_string("res://addons/terraind/first_import.gd");
    Variant script = singleton_call("ResourceLoader", "load", &path);
    variant_drop(&script);
    variant_drop(&path);
}

static void initialize(void *library, GDExtensionInitializationLevel level)
{
    if (level == GDEXTENSION_INITIALIZATION_EDITOR)
        guard_first_import();
    if (level != GDEXTENSION_INITIALIZATION_SCENE)
        return;
    StringName parent = name_new(PARENT_NAME), name = name_new(CLASS_NAME);
    const GDExtensionClassCreationInfo4 info = {.is_exposed = true,
                                                .create_instance_func = create_instance,
                                                .free_instance_func = free_instance};
    godot.classdb_register_extension_class4(library, &name, &parent, &info);
    for (const NativeMethod *method = native_methods; method->name; method++)
        register_method(library, &name, method);
    name_drop(&parent);
    name_drop(&name);
}

static void deinitialize(void *library, GDExtensionInitializationLevel level)
{
    if (level != GDEXTENSION_INITIALIZATION_SCENE)
        return;
    StringName name = name_new(CLASS_NAME);
    godot.classdb_unregister_extension_class(library, &name);
    name_drop(&name);
}

#ifdef _WIN32
__declspec(dllexport)
#else
__attribute__((visibility("default")))
#endif
    GDExtensionBool
    terraind_godot_init(GDExtensionInterfaceGetProcAddress find, GDExtensionClassLibraryPtr library,
                        GDExtensionInitialization *initialization);

GDExtensionBool terraind_godot_init(GDExtensionInterfaceGetProcAddress find,
                                    GDExtensionClassLibraryPtr library,
                                    GDExtensionInitialization *initialization)
{
    *initialization = (GDExtensionInitialization){GDEXTENSION_INITIALIZATION_SCENE, library,
                                                  initialize, deinitialize};
    return godot_load(find);
}
