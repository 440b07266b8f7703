/* Each target defines this, for libFuzzer or for replay.c. */
#pragma once

#include "support/test.h"

int LLVMFuzzerTestOneInput(const uint8_t *data,
                           size_t size); // NOLINT(readability-identifier-naming)
