#include "job/sink/tally.h"

#include "core/clock.h"

#define PROGRESS_SECONDS 0.1

void ip_tally_report(ip_tally *tally) {
    ip_job_progress *progress = &tally->summary->progress;
    progress->done = tally->counts[IP_DONE];
    progress->failed = tally->counts[IP_FAILED];
    progress->dropped = tally->counts[IP_DROPPED];
    progress->resumed = tally->counts[IP_RESUMED];
    progress->total = tally->total + tally->expected;
    progress->bytes_read = tally->bytes_read;
    progress->bytes_written = tally->bytes_written;
    progress->pixels = tally->pixels;
    tally->progress_at = ip_now();
    progress->seconds = tally->progress_at - tally->started_at;
    if (tally->options->on_progress)
        tally->options->on_progress(tally->options->user, progress);
}

static void report_if_due(ip_tally *tally) {
    if (ip_now() - tally->progress_at >= PROGRESS_SECONDS && pthread_mutex_trylock(&tally->callback_lock) == 0) {
        ip_tally_report(tally);
        pthread_mutex_unlock(&tally->callback_lock);
    }
}

void ip_tally_read(ip_tally *tally, const ip_work *work) {
    if (work->page.number <= tally->options->recipe.pages.first)
        tally->bytes_read += work->input.size;
    if (!work->error.kind)
        tally->pixels += (uint64_t)work->header.shape.width * (uint64_t)work->header.shape.height;
    if (work->page.count > 1) // its input is counted only after the last
        report_if_due(tally);
}

void ip_tally_count(ip_tally *tally, ip_fate fate, uint64_t bytes_written) {
    tally->counts[fate]++;
    tally->bytes_written += fate == IP_DONE ? bytes_written : 0;
    report_if_due(tally);
}

void ip_tally_announce(ip_tally *tally, const ip_job_file *file) {
    if (!tally->options->on_file)
        return;
    pthread_mutex_lock(&tally->callback_lock);
    tally->options->on_file(tally->options->user, file);
    pthread_mutex_unlock(&tally->callback_lock);
}
