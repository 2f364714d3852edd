// Folder jobs through the public library.
#include "support/api.h"

#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FILES = 300, BROKEN = 7 };

static imgpipe_context *context;
static char folder[] = "/tmp/imgpipe-test-XXXXXX";
static const char *const INPUTS[] = {"in"};

typedef struct watcher {
    int seen, wrong, resumed;
    bool cancels;
    imgpipe_progress last;
} watcher;

// It counts instead of asserting, because it runs on the job's threads.
static void on_file(void *user, const imgpipe_file *file) {
    watcher *watch = user;
    char name[32];
    snprintf(name, sizeof name, "in/%03d.pgm", watch->seen);
    bool sound = !file->error && file->width == 1 && file->height == 2 && access(file->output, F_OK) == 0 &&
                 strstr(file->row, "\"status\":\"ok\"");
    watch->wrong += strcmp(file->input, name) != 0 || sound == (watch->seen == BROKEN);
    watch->resumed += file->resumed;
    watch->seen++;
    if (watch->cancels)
        imgpipe_cancel(context);
}

static void on_progress(void *user, const imgpipe_progress *progress) {
    ((watcher *)user)->last = *progress;
}

static imgpipe_status run(const char *output, watcher *watch, const imgpipe_summary **summary) {
    imgpipe_pipeline *pipeline;
    assert_ok(imgpipe_pipeline_parse(context, "transpose", &pipeline));
    imgpipe_job job = {.struct_size = sizeof job,
                       .inputs = INPUTS,
                       .input_count = 1,
                       .output = output,
                       .device = "cpu",
                       .resume = true,
                       .wants_rows = true,
                       .on_file = on_file,
                       .on_progress = on_progress,
                       .user = watch};
    imgpipe_options options = {.struct_size = sizeof options, .threads = watch->cancels ? 1 : 3};
    imgpipe_status status = imgpipe_run(context, pipeline, &job, &options, summary);
    imgpipe_pipeline_free(pipeline);
    return status;
}

static void calls_back_for_each_file_in_order(void **state) {
    (void)state;
    watcher watch = {0};
    const imgpipe_summary *summary;
    assert_ok(run("whole/", &watch, &summary));
    assert_int_equal(watch.seen, FILES);
    assert_int_equal(watch.wrong, 0);
    assert_int_equal(summary->progress->done, FILES - 1);
    assert_int_equal(summary->progress->failed, 1);
    assert_int_equal(watch.last.done, FILES - 1);
}

static void a_cancelled_job_resumes_on_the_same_context(void **state) {
    (void)state;
    watcher stopped = {.cancels = true}, resumed = {0};
    const imgpipe_summary *summary;
    assert_int_equal(run("parts/", &stopped, &summary), IMGPIPE_ERROR_CANCELLED);
    size_t done = summary->progress->done;
    assert_in_range(done, 1, FILES - 2);
    assert_true(summary->resumable);

    assert_ok(run("parts/", &resumed, NULL));
    assert_int_equal(resumed.seen, FILES);
    assert_int_equal(resumed.wrong, 0);
    assert_int_equal(resumed.resumed, done);
}

static void an_early_cancel_is_not_lost(void **state) {
    (void)state;
    watcher watch = {0};
    imgpipe_cancel(context);
    assert_int_equal(run("never/", &watch, NULL), IMGPIPE_ERROR_CANCELLED);
    assert_int_equal(watch.seen, 0);
}

static void standard_streams_need_permission(void **state) {
    (void)state;
    const char *one[] = {"in/000.pgm"};
    imgpipe_job job = {.struct_size = sizeof job, .inputs = one, .input_count = 1, .output = "-"};
    imgpipe_options options = {.struct_size = sizeof options, .format = "png"};
    assert_refused(imgpipe_run(context, NULL, &job, &options, NULL), IMGPIPE_ERROR_USAGE, "standard output");
}

static void count_sound_outputs(void *user, const imgpipe_file *file) {
    static const char *const paths[] = {"set/000-tall.png", "set/000-tall.pgm", "set/000-same.png", "set/000-same.pgm"};
    for (size_t i = 0; file->output_count == 4 && i < 4; i++) {
        const imgpipe_output *output = file->outputs[i];
        struct stat status;
        *(int *)user += strcmp(output->path, paths[i]) == 0 && stat(output->path, &status) == 0 &&
                        (uint64_t)status.st_size == output->bytes && output->height == (i < 2 ? 2 : 1) &&
                        strcmp(output->format, i % 2 ? "pnm" : "png") == 0 &&
                        strcmp(output->variant, i < 2 ? "tall" : "same") == 0;
    }
}

static void tells_of_each_variant_in_each_format(void **state) {
    (void)state;
    const char *one[] = {"in/000.pgm"}, *variants[] = {"tall=transpose", "same="};
    int sound = 0;
    const imgpipe_summary *summary;
    imgpipe_job job = {.struct_size = sizeof job,
                       .inputs = one,
                       .input_count = 1,
                       .output = "set/",
                       .device = "cpu",
                       .variants = variants,
                       .variant_count = 2,
                       .on_file = count_sound_outputs,
                       .user = &sound};
    imgpipe_options options = {.struct_size = sizeof options, .format = "png,pnm"};
    assert_ok(imgpipe_run(context, NULL, &job, &options, &summary));
    assert_int_equal(sound, 4);
    assert_int_equal(summary->outputs, 4);
    assert_int_equal(summary->grown, 2);

    imgpipe_engine *engine;
    assert_refused(imgpipe_engine_open(context, NULL, NULL, &options, &engine), IMGPIPE_ERROR_USAGE, "only a job");
    variants[1] = NULL;
    assert_refused(imgpipe_run(context, NULL, &job, &options, NULL), IMGPIPE_ERROR_USAGE, "NULL");
}

static int make_inputs(void **state) {
    (void)state;
    context = imgpipe_context_new();
    if (!mkdtemp(folder) || chdir(folder) != 0 || mkdir("in", 0700) != 0)
        return -1;
    for (int i = 0; i < FILES; i++) {
        char name[32];
        snprintf(name, sizeof name, "in/%03d.pgm", i);
        FILE *file = fopen(name, "w");
        if (!file || fputs(i == BROKEN ? "P5 2 1 255 a" : "P5 2 1 255 ab", file) < 0 || fclose(file) != 0)
            return -1;
    }
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int remove_folder(void **state) {
    (void)state;
    imgpipe_context_free(context);
    return nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(calls_back_for_each_file_in_order),
        cmocka_unit_test(a_cancelled_job_resumes_on_the_same_context),
        cmocka_unit_test(an_early_cancel_is_not_lost),
        cmocka_unit_test(standard_streams_need_permission),
        cmocka_unit_test(tells_of_each_variant_in_each_format),
    };
    return cmocka_run_group_tests(tests, make_inputs, remove_folder);
}
