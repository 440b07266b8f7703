/* What an allocation really takes, for those who keep to a budget. Any thread. */
#pragma once

#include <malloc.h>

/* 0 for NULL. */
static inline size_t allocation_size(const void *memory)
{
    return memory ? malloc_usable_size((void *)memory) : 0;
}
