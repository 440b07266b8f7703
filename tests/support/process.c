#include "support/process.h"

#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/test.h"

Process process_start(const char *const *arguments, char *line, size_t size)
{
    int output[2];
    REQUIRE(pipe(output) == 0);
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(output[1], STDOUT_FILENO);
        execv(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    close(output[1]);
    FILE *lines = fdopen(output[0], "r");
    REQUIRE(lines && fgets(line, (int)size, lines));
    fclose(lines);
    return child;
}

static int signal_and_wait(Process process, int signal, int options)
{
    int status;
    REQUIRE(kill(process, signal) == 0 && waitpid(process, &status, options) == process);
    return status;
}

void process_pause(Process process)
{
    signal_and_wait(process, SIGSTOP, WUNTRACED);
}

void process_resume(Process process)
{
    REQUIRE(kill(process, SIGCONT) == 0);
}

int process_stop(Process process)
{
    return signal_and_wait(process, SIGTERM, 0);
}

void process_kill(Process process)
{
    signal_and_wait(process, SIGKILL, 0);
}
