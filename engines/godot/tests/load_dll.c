/* Loads the add-on's DLL as Godot would, and calls its entry point. */
#include <gdextension_interface.h>
#include <stdio.h>
#include <windows.h>

static void unused(void)
{
}

static GDExtensionInterfaceFunctionPtr find_all(const char *name)
{
    (void)name;
    return unused;
}

static GDExtensionInterfaceFunctionPtr find_none(const char *name)
{
    (void)name;
    return NULL;
}

int main(int argc, char **argv)
{
    HMODULE library = argc == 3 ? LoadLibraryA(argv[1]) : NULL;
    FARPROC symbol = library ? GetProcAddress(library, argv[2]) : NULL;
    if (!symbol) {
        printf("error %lu\n", GetLastError());
        return 1;
    }
    GDExtensionInitializationFunction start =
        (GDExtensionInitializationFunction)(void (*)(void))symbol;
    GDExtensionInitialization filled = {0};
    const int refuses = !start(find_none, NULL, &filled);
    const int accepts = start(find_all, NULL, &filled) && filled.initialize && filled.deinitialize;
    printf("refuses %d, accepts %d\n", refuses, accepts);
    return 0;
}
