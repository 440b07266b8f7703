/* Chooses between the portable and the AVX2 kernels. Both give the same bytes. */
#pragma once

#include "core/compiler.h"

typedef enum Simd {
    SIMD_OFF,
    SIMD_AVX2
} Simd;

static inline Simd simd_detect(void)
{
    return can_run_avx2() ? SIMD_AVX2 : SIMD_OFF;
}

static inline const char *simd_name(Simd simd)
{
    return simd == SIMD_AVX2 ? "avx2" : "off";
}

/* Selects the function or table `name_avx2` or `name_plain`. */
#ifdef HAVE_AVX2
#define SIMD_PICK(simd, name) ((simd) == SIMD_AVX2 ? name##_avx2 : name##_plain)
#else
#define SIMD_PICK(simd, name) ((void)(simd), name##_plain)
#endif

/* Names a function in a file that is compiled once for each instruction set. */
#ifdef BUILDING_AVX2
#define SIMD_NAME(name) name##_avx2
#else
#define SIMD_NAME(name) name##_plain
#endif
