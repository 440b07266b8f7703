/* Small macros that every layer uses. They may evaluate an argument twice. */
#pragma once

/* Some systems' headers define these too. */
#ifndef MIN
#define MIN(a, b) (((a) < (b)) ? (a) : (b))
#endif
#ifndef MAX
#define MAX(a, b) (((a) > (b)) ? (a) : (b))
#endif

#define CLAMP(value, low, high) MIN(MAX(value, low), high)
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
