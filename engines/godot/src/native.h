/* The methods of TerrainNative, the class that gives link.gd a libterrain client.
 *
 * One thread at a time may use an object, except that any thread may call `wake` and `pack`. */
#pragma once

#include <terrain/terrain.h>

#include "godot.h"

typedef struct Native {
    TerrainClient *client; /* NULL until `open` succeeds */
    Variant hello;         /* the bytes of the last that `poll` gave, or null */
    bool wants_token;
} Native;

enum {
    MOST_PARAMETERS = 5
};

typedef struct NativeParameter {
    const char *name; /* NULL past the last */
    GDExtensionVariantType type;
} NativeParameter;

typedef struct NativeMethod {
    const char *name;
    /* The caller has checked the arguments' types, and that there is a client. */
    Variant (*run)(Native *native, const Variant *const *arguments);
    NativeParameter parameters[MOST_PARAMETERS + 1];
    bool needs_no_client;
} NativeMethod;

/* The last has no name. */
extern const NativeMethod native_methods[];
