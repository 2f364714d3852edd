#include "cli/request.h"
#include "cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A closed standard stream would give its number to the next file opened, and messages would end up in a picture.
// Opened the wrong way round, its stand-in still fails when it is used.
static void occupy_standard_descriptors(void) {
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            _exit(EXIT_STOPPED);
}

static int carry_out(imgpipe_context *context, const cli_request *request) {
    if (request->version) {
        printf("imgpipe %s\n", imgpipe_version());
        return EXIT_DONE;
    }
    if (request->help || request->command == COMMAND_HELP)
        return run_help(context, request);
    if (request->command == COMMAND_COMPARE)
        return run_compare(context, request);
    if (request->command != COMMAND_DEVICES)
        return run_job(context, request);
    if (request->operand_count == 0)
        return run_devices(context);
    complain("devices takes no argument; a folder of that name is ./devices");
    return EXIT_USAGE;
}

static int interpret(imgpipe_context *context, int count, char **arguments) {
    if (count > 0 && strcmp(arguments[0], "--complete") == 0)
        return run_completion(context, count - 1, arguments + 1);
    cli_request request;
    int status = parse_request(count, arguments, &request) ? carry_out(context, &request) : EXIT_USAGE;
    free_request(&request);
    return status;
}

int main(int count, char **arguments) {
    occupy_standard_descriptors();
    // Whole lines, so that those of several shards do not mix.
    static char line[BUFSIZ];
    setvbuf(stderr, line, _IOLBF, sizeof line);
    // Each of CUDA's hardware queues takes about 10 ms to set up and take down, but runs only one batch at a time. No
    // copy here waits for a kernel, so one queue for each direction is enough.
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "6", false);
    setenv("CUDA_DEVICE_MAX_COPY_CONNECTIONS", "1", false);

    imgpipe_context *context = allocated(imgpipe_context_new());
    int status = interpret(context, count > 0 ? count - 1 : 0, arguments + 1);
    imgpipe_context_free(context);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", strerror(errno));
        status = EXIT_STOPPED;
    }
    if (CLI_SANITIZED)
        return status;
    // Everything is written, and CUDA's exit handlers would take tenths of a second to free what the kernel frees too.
    fflush(stderr);
    _exit(status);
}
