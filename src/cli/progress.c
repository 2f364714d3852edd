#include "cli/progress.h"

#include "cli/terminal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const double QUIET_SECONDS = 0.25; // a job shorter than this shows no bar
static const double MEMORY_SECONDS = 5;
enum { WIDEST_BAR = 30, NARROWEST_BAR = 8 };

static double update_rate(progress_bar *bar, const imgpipe_progress *progress) {
    size_t worked = progress->done + progress->failed;
    double elapsed = progress->seconds - bar->seconds;
    double kept = exp(-elapsed / MEMORY_SECONDS);
    bar->recent_inputs = bar->recent_inputs * kept + (double)(worked - bar->worked);
    bar->recent_seconds = bar->recent_seconds * kept + elapsed;
    bar->seconds = progress->seconds;
    bar->worked = worked;
    // Where one image takes longer than the memory lasts, only the whole run's rate is steady.
    if (bar->recent_inputs < 4)
        return progress->seconds > 0 ? (double)worked / progress->seconds : 0;
    return bar->recent_inputs / bar->recent_seconds;
}

static char *describe(const imgpipe_progress *progress, size_t finished, double rate) {
    char failed[64] = "", pace[128] = "";
    if (progress->failed)
        snprintf(failed, sizeof failed, ", %s failed", number_of(progress->failed).text);
    if (rate > 0)
        snprintf(pace, sizeof pace, ", %s/s, %s left", rate_of(rate).text,
                 duration_of(fmax((double)(progress->total - finished) / rate, 1)).text);
    return format_text("%3zu%% %s of %s%s%s", finished * 100 / progress->total, number_of(finished).text,
                       number_of(progress->total).text, pace, failed);
}

void draw_progress(progress_bar *bar, const imgpipe_progress *progress) {
    if (!bar->enabled)
        return;
    double rate = update_rate(bar, progress);
    size_t finished = progress->done + progress->failed + progress->dropped + progress->resumed;
    if (progress->seconds < QUIET_SECONDS || finished >= progress->total) {
        erase_progress(bar);
        return;
    }
    // The line stays within the terminal, since one that wraps cannot be redrawn.
    int room = terminal_columns(STDERR_FILENO) - 1;
    char *words = describe(progress, finished, rate);
    int cells = room - 52 < WIDEST_BAR ? room - 52 : WIDEST_BAR;
    char picture[WIDEST_BAR + 4] = "";
    if (cells >= NARROWEST_BAR) {
        snprintf(picture, sizeof picture, "[%*s] ", cells, "");
        memset(picture + 1, '#', (size_t)cells * finished / progress->total);
    }
    fprintf(stderr, "\r%s%.*s\033[K", picture, room - (int)strlen(picture), words);
    fflush(stderr);
    bar->visible = true;
    free(words);
}

void erase_progress(progress_bar *bar) {
    if (!bar->visible)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    bar->visible = false;
}
