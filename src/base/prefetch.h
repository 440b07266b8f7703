/* Asks the processor for memory that will be read soon. Any address is allowed. */
#pragma once

/* GCC drops a function or a loop that only prefetches, unless it also has some effect. */
static inline void prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}
