#include "cli/progress.h"
#include "cli/terminal.h"

static void print_outcome(const cli_request *request, const imgpipe_summary *summary) {
    const imgpipe_progress *progress = summary->progress;
    bool checking = request->command == COMMAND_CHECK;
    size_t tried = progress->done + progress->failed + progress->dropped;
    size_t counted = checking ? tried : progress->done;
    if (summary->shard_count > 1)
        fprintf(stderr, "Shard %d of %d: ", summary->shard_index, summary->shard_count);
    const char *verb = request->job.output ? "Wrote" : "Measured";
    fprintf(stderr, "%s %s", checking ? "Checked" : verb, count_of(counted, "image").text);
    if (summary->pages > progress->done)
        fprintf(stderr, " with %s", count_of(summary->pages, "page").text);
    if (summary->outputs > progress->done)
        fprintf(stderr, " as %s", count_of(summary->outputs, "file").text);
    if (request->job.output && progress->bytes_written)
        fprintf(stderr, " (%s)", size_of((double)progress->bytes_written).text);
    fprintf(stderr, " in %s", duration_of(progress->seconds).text);
    if (summary->pages > progress->done && progress->seconds > 0)
        fprintf(stderr, ", %s pages a second", rate_of((double)summary->pages / progress->seconds).text);
    else if (counted > 1 && progress->seconds > 0)
        fprintf(stderr, ", %s a second", rate_of((double)counted / progress->seconds).text);
    if (summary->on_gpu && summary->on_gpu < progress->done)
        fprintf(stderr, ", %s on the GPU", number_of(summary->on_gpu).text);
    else if (progress->done)
        fprintf(stderr, ", on the %s", summary->on_gpu ? "GPU" : "CPU");

    if (progress->resumed)
        fprintf(stderr, "; %s already done", number_of(progress->resumed).text);
    if (progress->dropped)
        fprintf(stderr, "; %s dropped", number_of(progress->dropped).text);
    if (summary->dropped_pages)
        fprintf(stderr, "; %s left out", count_of(summary->dropped_pages, "page").text);
    if (progress->failed || checking)
        fprintf(stderr, "; %s %s", progress->failed ? number_of(progress->failed).text : "none",
                checking ? "broken" : "failed");
    if (progress->total > tried + progress->resumed)
        fprintf(stderr, "; %s not reached", number_of(progress->total - tried - progress->resumed).text);
    fputs(".\n", stderr);
}

static void print_passed_over(const imgpipe_summary *summary) {
    const struct {
        size_t count;
        const char *noun;
    } kinds[] = {{summary->not_images, "non-image file"},    {summary->hidden, "hidden item"},
                 {summary->folder_links, "linked folder"},   {summary->special_files, "special file"},
                 {summary->output_folders, "output folder"}, {summary->repeats, "repeated input"}};
    bool any = false;
    for (size_t i = 0; i < sizeof kinds / sizeof kinds[0]; i++) {
        if (kinds[i].count)
            fprintf(stderr, "%s %s", any ? "," : "Passed over", count_of(kinds[i].count, kinds[i].noun).text);
        any |= kinds[i].count > 0;
    }
    if (any)
        fputs(".\n", stderr);
    if (summary->archives)
        fprintf(stderr, "Passed over %s, which --archives would read.\n", count_of(summary->archives, "archive").text);
}

void print_summary(const cli_request *request, const imgpipe_summary *summary) {
    if (request->dry_run)
        fprintf(stderr, "Dry run of %s: nothing was written.\n", count_of(summary->progress->total, "input").text);
    else
        print_outcome(request, summary);
    print_passed_over(summary);
    for (int bit = 0; bit < 32; bit++)
        if (summary->notes[bit] && imgpipe_note_text(1U << bit))
            fprintf(stderr, "Note on %s: %s.\n", count_of(summary->notes[bit], "image").text,
                    imgpipe_note_text(1U << bit));
    if (summary->grown)
        fprintf(stderr, "%s came out larger than %s; --optimize makes smaller files with the same pixels.\n",
                count_of(summary->grown, "output").text, summary->grown == 1 ? "its input" : "their inputs");
    fputs(summary->measurements, stderr);
}

void print_losses(const cli_request *request, const imgpipe_summary *summary) {
    bool any = false;
    for (int bit = 0; bit < 32 && request->command == COMMAND_RUN; bit++) {
        if (!summary->notes[bit] || !imgpipe_note_is_loss(1U << bit))
            continue;
        fprintf(stderr, "%s %s: %s.", any ? " On" : "Note on", count_of(summary->notes[bit], "image").text,
                imgpipe_note_text(1U << bit));
        any = true;
    }
    if (any)
        fputc('\n', stderr);
}

void print_timings(const imgpipe_summary *summary) {
    double total = 0;
    for (size_t i = 0; i < summary->timing_count; i++)
        total += summary->timings[i]->seconds;
    size_t images = summary->progress->done + summary->progress->failed + summary->progress->dropped;
    if (total <= 0 || images == 0)
        return;
    fprintf(stderr, "Time summed over %s and any GPU streams, in %s of wall time:\n",
            count_of((uint64_t)summary->threads, "thread").text, duration_of(summary->progress->seconds).text);
    fprintf(stderr, "  %-28s %-5s %11s %12s %6s\n", "", "where", "total ms", "ms an image", "share");
    for (size_t i = 0; i < summary->timing_count; i++) {
        const imgpipe_timing *timing = summary->timings[i];
        fprintf(stderr, "  %-28s %-5s %11.1f %12.3f %5.1f%%\n", timing->name,
                timing->place == IMGPIPE_ON_GPU ? "gpu" : "cpu", 1000 * timing->seconds,
                1000 * timing->seconds / (double)images, 100 * timing->seconds / total);
    }
}
