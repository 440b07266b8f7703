/* Helps ThreadSanitizer in two ways. It cannot see the ordering that liburcu provides. And it loses
 * a signal that comes while a thread begins its first blocking call, so tsan_prepare_signals()
 * makes that call early. */
#pragma once

#ifdef __SANITIZE_THREAD__
#include <poll.h>
#include <sanitizer/tsan_interface.h>
#define tsan_acquire(address) __tsan_acquire(address)
#define tsan_release(address) __tsan_release(address)
#define tsan_prepare_signals() ((void)poll(NULL, 0, 0))
#else
#define tsan_acquire(address) ((void)(address))
#define tsan_release(address) ((void)(address))
#define tsan_prepare_signals() ((void)0)
#endif
