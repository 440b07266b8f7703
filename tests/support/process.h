/* Other programs that a test runs. They end with the test at the latest. process.c does this on
 * Linux, and tests/windows/process.c under Wine. */
#pragma once

#include <stddef.h>

typedef int Process;

/* `arguments` begins with the program's path and ends with NULL. Waits for the first line that the
 * program prints. */
Process process_start(const char *const *arguments, char *line, size_t size);

/* Returns once the process has stopped running. */
void process_pause(Process process);
void process_resume(Process process);

/* Asks the process to end, waits, and returns 0 if it ended well. */
int process_stop(Process process);
void process_kill(Process process);
