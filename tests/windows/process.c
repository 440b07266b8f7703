/* support/process.h under Wine, which cannot signal a Linux program. launcher.py does that for it:
 * a request is a line of words between tabs, and the answer is a number, a tab and a line. */
#include "support/process.h"

#include "base/buffer.h"
#include "client/tcp.h"
#include "support/test.h"

typedef struct Answer {
    int number;
    char line[256];
} Answer;

static void send_request(const TerrainTransport *launcher, const Buffer *request)
{
    for (size_t sent = 0, size; sent < request->size; sent += size) {
        launcher->wait(launcher->context, true, -1);
        REQUIRE(!launcher->receive(launcher->context, (char[1]){0}, 1, &size)); /* connects */
        REQUIRE(
            !launcher->send(launcher->context, request->data + sent, request->size - sent, &size));
    }
}

/* Frees the request. */
static Answer ask(Buffer *request)
{
    Tcp tcp;
    Address address;
    tcp_init(&tcp);
    const TerrainTransport launcher = tcp_transport(&tcp);
    REQUIRE(getenv("LAUNCHER") && text_address(getenv("LAUNCHER"), &address, &(Error){0}));
    REQUIRE(!tcp_start(&tcp, &address, false) && !launcher.connect(&tcp, ""));
    buffer_printf(request, "\n");
    send_request(&launcher, request);
    buffer_free(request);

    char text[sizeof(Answer)] = "";
    for (size_t size; !strchr(text, '\n');) {
        launcher.wait(&tcp, false, -1);
        REQUIRE(
            !launcher.receive(&tcp, text + strlen(text), sizeof text - 1 - strlen(text), &size));
    }
    launcher.close(&tcp);
    tcp_free(&tcp);
    char *rest;
    Answer answer = {(int)strtol(text, &rest, 10)};
    snprintf(answer.line, sizeof answer.line, "%s", rest + 1);
    return answer;
}

Process process_start(const char *const *arguments, char *line, size_t size)
{
    Buffer request = {0};
    buffer_printf(&request, "start");
    for (; *arguments; arguments++)
        buffer_printf(&request, "\t%s", *arguments);
    const Answer answer = ask(&request);
    snprintf(line, size, "%s", answer.line);
    return answer.number;
}

static int command(const char *name, Process process)
{
    Buffer request = {0};
    buffer_printf(&request, "%s\t%d", name, process);
    return ask(&request).number;
}

void process_pause(Process process)
{
    command("pause", process);
}

void process_resume(Process process)
{
    command("resume", process);
}

int process_stop(Process process)
{
    return command("stop", process);
}

void process_kill(Process process)
{
    command("kill", process);
}
