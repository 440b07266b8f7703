/* All that the core needs beyond C17. These are for GCC and Clang; another compiler needs its own
 * versions of this file's definitions, and no other change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __BYTE_ORDER__
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "meshes are sent as they lie in memory");
#endif

/* For the parts of a hot loop, so that the loop's constants reach them and its variables stay in
 * registers. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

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
