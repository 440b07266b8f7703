/* Marks the calls that libterrain exports. */
#pragma once

#if defined(_WIN32) && defined(TERRAIN_BUILDING_DLL)
#define TERRAIN_EXPORT __declspec(dllexport)
#elif defined(_WIN32)
#define TERRAIN_EXPORT
#else
#define TERRAIN_EXPORT __attribute__((visibility("default")))
#endif

/* <windows.h> defines `near` as nothing, and a view has a field of that name. Include it first. */
#if defined(_WIN32) && defined(near)
#undef near
#undef NEAR
#define NEAR
#endif

#ifdef __cplusplus
#define TERRAIN_API extern "C" TERRAIN_EXPORT
#else
#define TERRAIN_API TERRAIN_EXPORT
#endif
