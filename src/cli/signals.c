#include "cli/signals.h"

#include "cli/request.h"

#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// A codec may be deep in one large image. A job that has not stopped by then is ended, which --resume also survives.
enum { GRACE_MICROSECONDS = 700000 };

// `timeout` and the like send two signals at once. A later one means that somebody is tired of waiting.
enum { PATIENCE_MS = 250 };

static imgpipe_context *_Atomic running;

static void give_up(int number) {
    static const char message[] = "imgpipe: interrupted; the same command with --resume finishes the job\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    _exit(EXIT_INTERRUPTED);
}

// NOLINTBEGIN(bugprone-signal-handler): setitimer is one system call, and the header promises that cancelling is safe
static void on_signal(int number) {
    static atomic_llong first_ms;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    long long now_ms = now.tv_sec * 1000LL + now.tv_nsec / 1000000, earlier_ms = 0;
    if (atomic_compare_exchange_strong(&first_ms, &earlier_ms, now_ms) && running) {
        sigaction(SIGALRM, &(struct sigaction){.sa_handler = give_up}, NULL);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS}, NULL);
    } else if (earlier_ms && now_ms - earlier_ms > PATIENCE_MS) {
        give_up(number);
    }
    imgpipe_cancel(running);
}
// NOLINTEND(bugprone-signal-handler)

void cancel_on_signals(imgpipe_context *context) {
    static const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    running = context;
    for (size_t i = 0; i < sizeof stopping / sizeof stopping[0]; i++) {
        struct sigaction before;
        sigaction(stopping[i], NULL, &before);
        if (stopping[i] != SIGHUP || before.sa_handler != SIG_IGN) // nohup ignores it
            sigaction(stopping[i], &(struct sigaction){.sa_handler = on_signal}, NULL);
    }
    // A closed pipe or a file size limit then fails a write, and the job stops in good order.
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

void stop_cancelling(void) {
    running = NULL;
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
}
