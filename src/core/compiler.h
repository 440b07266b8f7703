/* All that libterrain needs of a compiler beyond C17, for GCC, Clang and MSVC. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __BYTE_ORDER__
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "meshes are sent as they lie in memory");
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>

#define ALWAYS_INLINE __forceinline
#define NEVER_INLINE __declspec(noinline)
#define PRINTF_LIKE(format_at, first_at)

static inline int lowest_bit64(uint64_t bits)
{
    unsigned long position;
    _BitScanForward64(&position, bits);
    return (int)position;
}

static inline int lowest_bit32(uint32_t bits)
{
    return lowest_bit64(bits);
}

static inline int count_bits32(uint32_t bits)
{
    int count = 0;
    for (; bits; bits &= bits - 1)
        count++;
    return count;
}

#else

/* MinGW's "printf" is that of the old Windows runtime, which this project does not use. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(gnu_printf, format_at, first_at)))
#else
#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#endif

/* For the parts of a hot loop, so that the loop's constants reach them and its variables stay in
 * registers. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

/* For the rare paths out of a hot loop, so that they do not take its registers. */
#define NEVER_INLINE __attribute__((noinline))

/* The position of the lowest set bit. `bits` must not be zero. */
static inline int lowest_bit32(uint32_t bits)
{
    return __builtin_ctz(bits);
}

static inline int lowest_bit64(uint64_t bits)
{
    return __builtin_ctzll(bits);
}

static inline int count_bits32(uint32_t bits)
{
    return __builtin_popcount(bits);
}

#endif

/* Whether this build has the AVX2 code, and this processor can run it. */
static inline bool can_run_avx2(void)
{
#ifdef HAVE_AVX2
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
           __builtin_cpu_supports("bmi2");
#else
    return false;
#endif
}
