#include "base/util.h"

#ifdef _WIN32
#include <windows.h>

int64_t clock_now(void)
{
    LARGE_INTEGER ticks;
    LARGE_INTEGER rate;
    QueryPerformanceCounter(&ticks);
    QueryPerformanceFrequency(&rate);
    return ticks.QuadPart / rate.QuadPart * SECOND +
           ticks.QuadPart % rate.QuadPart * SECOND / rate.QuadPart;
}

int64_t clock_date(void)
{
    const int64_t seconds_from_1601_to_1970 = 11644473600;
    FILETIME now; /* in tenths of a microsecond */
    GetSystemTimeAsFileTime(&now);
    return (int64_t)((uint64_t)now.dwHighDateTime << 32 | now.dwLowDateTime) / 10 -
           seconds_from_1601_to_1970 * (SECOND / MICROSECOND);
}

#else

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

int64_t clock_date(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (now.tv_sec * SECOND + now.tv_nsec) / MICROSECOND;
}

#endif
