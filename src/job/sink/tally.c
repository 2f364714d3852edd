#include "job/sink/tally.h"

#include "core/clock.h"

#define PROGRESS_SECONDS 0.1

void ip_tally_report(ip_tally *tally) {
    ip_job_progress *progress = &tally->summary->progress;
    progress->done = tally->done;
    progress->failed = tally->failed;
    progress->resumed = tally->resumed;
    progress->bytes_read = tally->bytes_read;
    progress->bytes_written = tally->bytes_written;
    progress->pixels = tally->pixels;
    tally->progress_at = ip_now();
    progress->seconds = tally->progress_at - tally->started_at;
    if (tally->options->on_progress)
        tally->options->on_progress(tally->options->user, progress);
}

void ip_tally_count(ip_tally *tally, const ip_work *work, bool failed) {
    atomic_fetch_add(failed ? &tally->failed : &tally->done, 1);
    tally->bytes_read += work->input.size;
    if (!failed) {
        tally->bytes_written += work->output.head.size + work->output.body.size + work->output.tail.size;
        tally->pixels += (uint64_t)work->header.shape.width * (uint64_t)work->header.shape.height;
    }
    if (ip_now() - tally->progress_at >= PROGRESS_SECONDS && pthread_mutex_trylock(&tally->callback_lock) == 0) {
        ip_tally_report(tally);
        pthread_mutex_unlock(&tally->callback_lock);
    }
}

void ip_tally_announce(ip_tally *tally, const ip_job_file *file) {
    if (!tally->options->on_file)
        return;
    pthread_mutex_lock(&tally->callback_lock);
    tally->options->on_file(tally->options->user, file);
    pthread_mutex_unlock(&tally->callback_lock);
}
