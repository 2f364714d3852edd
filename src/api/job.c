#include "job/job.h"
#include "api/options.h"
#include "api/values.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

_Static_assert((int)IMGPIPE_NOWHERE == IP_RAN_NOWHERE && (int)IMGPIPE_ON_CPU == IP_RAN_ON_CPU &&
                   (int)IMGPIPE_ON_GPU == IP_RAN_ON_GPU,
               "same numbers");

static void forward_file(void *user, const ip_job_file *file) {
    const imgpipe_job *job = user;
    imgpipe_output outputs[IP_MAX_OUTPUTS];
    const imgpipe_output *pointers[IP_MAX_OUTPUTS];
    for (int i = 0; i < file->output_count; i++) {
        const ip_job_output *output = &file->outputs[i];
        outputs[i] = (imgpipe_output){output->variant, output->format,      output->path,         output->error,
                                      output->reason,  output->shape.width, output->shape.height, output->bytes};
        pointers[i] = &outputs[i];
    }
    imgpipe_file described = {.input = file->input,
                              .output = file->output,
                              .error = file->error,
                              .row = file->row,
                              .width = file->shape.width,
                              .height = file->shape.height,
                              .channels = file->shape.channels,
                              .notes = file->notes,
                              .decoded = (imgpipe_place)file->ran.decode,
                              .processed = (imgpipe_place)file->ran.stages,
                              .encoded = (imgpipe_place)file->ran.encode,
                              .resumed = file->resumed,
                              .reason = file->reason,
                              .duplicate_of = file->duplicate_of,
                              .outputs = file->output_count ? pointers : NULL,
                              .output_count = (size_t)file->output_count,
                              .page = file->page};
    job->on_file(job->user, &described);
}

static imgpipe_progress describe_progress(const ip_job_progress *progress) {
    return (imgpipe_progress){progress->total,   progress->done,       progress->failed,
                              progress->resumed, progress->bytes_read, progress->bytes_written,
                              progress->pixels,  progress->seconds,    progress->dropped};
}

static void forward_progress(void *user, const ip_job_progress *progress) {
    const imgpipe_job *job = user;
    imgpipe_progress described = describe_progress(progress);
    job->on_progress(job->user, &described);
}

static bool check_job(const imgpipe_job *job, ip_error *error) {
    if ((unsigned)job->mode > IMGPIPE_CHECK)
        return ip_fail(error, IP_ERROR_USAGE, "%d is no imgpipe_mode", (int)job->mode);
    for (size_t i = 0; i < job->input_count; i++)
        if (!job->inputs || !job->inputs[i])
            return ip_fail(error, IP_ERROR_USAGE, "input %zu of %zu is NULL", i, job->input_count);
    for (size_t i = 0; i < job->hash_count; i++)
        if (!job->hashes || !job->hashes[i])
            return ip_fail(error, IP_ERROR_USAGE, "report %zu of the %zu with hashes is NULL", i, job->hash_count);
    for (size_t i = 0; i < job->variant_count; i++)
        if (!job->variants || !job->variants[i])
            return ip_fail(error, IP_ERROR_USAGE, "variant %zu of %zu is NULL", i, job->variant_count);
    return true;
}

static bool read_pages(const char *text, ip_page_range *pages, ip_error *error) {
    if (!text)
        return true;
    char *end = (char *)(strcmp(text, "all") == 0 ? "1-" : text), forms[96];
    long first = isdigit((unsigned char)*end) ? strtol(end, &end, 10) : 0, last = first;
    if (*end == '-')
        last = isdigit((unsigned char)*++end) ? strtol(end, &end, 10) : IP_MAX_PAGES;
    *pages = (ip_page_range){(int)first, (int)last};
    snprintf(forms, sizeof forms, "all, or numbers from 1 to %d as in 3, 2-5 or 2-", IP_MAX_PAGES);
    return (!*end && first >= 1 && first <= last && last <= IP_MAX_PAGES) ||
           ip_api_fail_value("pages", text, forms, NULL, error);
}

static ip_job_options translate(imgpipe_context *context, imgpipe_job *job, const ip_api_settings *settings) {
    static const ip_job_mode modes[] = {IP_JOB_RUN, IP_JOB_DRY_RUN, IP_JOB_CHECK};
    ip_job_options options = {
        .mode = modes[job->mode],
        .recipe = settings->recipe,
        .variants = job->variants,
        .variant_count = job->variant_count,
        .inputs = job->inputs,
        .input_count = job->input_count,
        .files_from = job->files_from,
        .null_separated = job->null_separated,
        .output = job->output,
        .report = job->report,
        .shard = job->shard,
        .overwrite = job->overwrite,
        .resume = job->resume,
        .fail_fast = job->fail_fast,
        .sync = job->sync,
        .keep_suffix = job->keep_suffix,
        .keep_time = job->keep_time,
        .archives = job->archives,
        .follow_links = job->follow_links,
        .keep_order = job->keep_order,
        .unpack = job->unpack,
        .pack = job->pack,
        .sidecars = job->sidecars,
        .summary = job->summary,
        .sheet = job->sheet,
        .dedupe = job->dedupe,
        .dedupe_distance = job->dedupe_distance,
        .hashes = job->hashes,
        .hash_count = job->hash_count,
        .threads = settings->threads,
        .memory = job->memory,
        .standard_input = job->use_standard_streams ? STDIN_FILENO : -1,
        .standard_output = job->use_standard_streams ? STDOUT_FILENO : -1,
        .terminal_columns = job->terminal_columns,
        .cancelled = &context->cancelled,
        .on_file = job->on_file ? forward_file : NULL,
        .on_progress = job->on_progress ? forward_progress : NULL,
        .wants_rows = job->wants_rows,
        .ends_process = job->ends_process,
        .user = job,
    };
    options.recipe.timed = job->timings;
    return options;
}

// The public summary with all that it points at.
typedef struct kept_summary {
    imgpipe_summary summary;
    imgpipe_progress progress;
    ip_timings timings;
    ip_error gpu_failure;
    imgpipe_timing entries[IP_MAX_TIMINGS];
    const imgpipe_timing *pointers[IP_MAX_TIMINGS];
} kept_summary;

static void keep_summary(imgpipe_context *context, const ip_job_summary *found, kept_summary *kept) {
    kept->progress = describe_progress(&found->progress);
    kept->timings = found->timings;
    kept->gpu_failure = found->gpu_failure;
    for (int i = 0; i < kept->timings.count; i++) {
        const ip_timing *timing = &kept->timings.entries[i];
        kept->entries[i] =
            (imgpipe_timing){timing->name, timing->on_gpu ? IMGPIPE_ON_GPU : IMGPIPE_ON_CPU, timing->seconds};
        kept->pointers[i] = &kept->entries[i];
    }
    // The job's own outcome matters more than these lines, so a failure to keep them is not reported.
    const ip_text *text = &found->measurements;
    const char *measurements = ip_arena_copy(&context->arena, ip_text_string(text), text->length + 1);
    kept->summary = (imgpipe_summary){
        .progress = &kept->progress,
        .hidden = found->passed_over.hidden,
        .not_images = found->passed_over.not_images,
        .folder_links = found->passed_over.folder_links,
        .special_files = found->passed_over.special_files,
        .output_folders = found->passed_over.output_folders,
        .archives = found->passed_over.archives,
        .repeats = found->passed_over.repeats,
        .outputs = found->outputs,
        .grown = found->grown,
        .pages = found->pages,
        .dropped_pages = found->dropped_pages,
        .on_gpu = found->on_gpu,
        .shard_index = found->shard_index,
        .shard_count = found->shard_count,
        .threads = found->threads,
        .resumable = found->resumable,
        .measurements = measurements ? measurements : "",
        .timings = kept->pointers,
        .timing_count = (size_t)kept->timings.count,
        .gpu_failure = kept->gpu_failure.kind ? kept->gpu_failure.message : NULL,
    };
    memcpy(kept->summary.notes, found->notes, sizeof kept->summary.notes);
}

static bool run(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_job *given,
                const imgpipe_options *options, const imgpipe_summary **summary) {
    ip_error *error = &context->error;
    imgpipe_job job;
    ip_api_settings settings;
    if (!ip_api_copy_sized(&job, sizeof job, given, "imgpipe_job", error) || !check_job(&job, error) ||
        !ip_api_read_job_options(options, pipeline, &settings, error) ||
        !read_pages(job.pages, &settings.recipe.pages, error))
        return false;
    ip_job_options translated = translate(context, &job, &settings);
    kept_summary *kept = ip_api_take(context, sizeof *kept);
    if (!kept || !ip_api_read_device(job.device, &translated.device, error))
        return false;

    ip_job_summary found;
    bool finished = ip_job_run(&translated, &found, error);
    atomic_store(&context->cancelled, false);
    keep_summary(context, &found, kept);
    ip_job_summary_free(&found);
    if (summary)
        *summary = &kept->summary;
    if (finished)
        error->kind = IP_ERROR_NONE;
    return finished;
}

imgpipe_status imgpipe_run(imgpipe_context *context, const imgpipe_pipeline *pipeline, const imgpipe_job *job,
                           const imgpipe_options *options, const imgpipe_summary **summary) {
    if (summary)
        *summary = NULL;
    return IP_API_CALL(context, ip_api_require(context, job) && run(context, pipeline, job, options, summary));
}

void imgpipe_cancel(imgpipe_context *context) {
    if (context)
        atomic_store(&context->cancelled, true);
}
