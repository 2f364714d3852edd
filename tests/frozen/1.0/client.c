// A program written for release 1.0, which calls each of its functions. It runs in an empty folder.
#include <imgpipe.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static imgpipe_context *context;

static void check(bool holds, const char *claim, int line) {
    if (holds)
        return;
    fprintf(stderr, "client.c:%d: %s is false; the last message is '%s'\n", line, claim, imgpipe_message(context));
    exit(1);
}

#define CHECK(claim) check(claim, #claim, __LINE__)
#define SUCCEEDS(call) CHECK((call) == IMGPIPE_OK)
#define SAME(text, expected) CHECK((text) && strcmp(text, expected) == 0)

static uint8_t samples[] = {0, 10, 20, 30, 40, 50};
static const imgpipe_image source = {.pixels = samples, .width = 3, .height = 2, .channels = 1};

// A library that reads past the end of a struct of this release finds no zeros there.
static void *followed_by_ones(const void *filled, size_t size) {
    void *copy = malloc(size + 256);
    CHECK(copy != NULL);
    return memcpy(memset(copy, 0xff, size + 256), filled, size);
}

static void write_file(const char *name, const void *data, size_t size) {
    FILE *file = fopen(name, "wb");
    CHECK(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
}

static void use_pixels(const imgpipe_pipeline *pipeline) {
    static const uint8_t expected[] = {255, 225, 245, 215, 235, 205};
    uint8_t result[sizeof expected];
    imgpipe_image target;
    const char *json;
    CHECK(imgpipe_pipeline_measures(pipeline) && !imgpipe_pipeline_measures(NULL));
    SUCCEEDS(imgpipe_result_shape(context, pipeline, &source, NULL, &target));
    CHECK(target.width == 2 && target.height == 3 && target.channels == 1 && target.sample == IMGPIPE_U8);
    CHECK(imgpipe_image_bytes(&target) == sizeof result);
    target.pixels = result;
    SUCCEEDS(imgpipe_apply(context, pipeline, &source, &target, NULL));
    CHECK(memcmp(result, expected, sizeof result) == 0);
    SUCCEEDS(imgpipe_measurements(context, &json));
    CHECK(strstr(json, "\"histogram\":[[1,0,0,0,0,0,0,0,0,0,1,") != NULL);

    // This program has no device memory to offer.
    imgpipe_status status = imgpipe_apply_on_gpu(context, pipeline, NULL, NULL, NULL, NULL);
    CHECK(status == IMGPIPE_ERROR_USAGE || status == IMGPIPE_ERROR_DEVICE);
}

static void use_files_in_memory(const imgpipe_options *options) {
    static const char deep[] = "P5 1 1 65535 \x40\x40";
    imgpipe_picture *picture;
    void *file;
    size_t size;
    SUCCEEDS(imgpipe_encode(context, &source, NULL, options, &file, &size));
    CHECK(memcmp(file, "\x89PNG", 4) == 0);
    write_file("a.png", file, size);
    write_file("b.png", file, size / 2);
    CHECK(imgpipe_decode(context, file, size / 2, NULL, NULL, &picture) == IMGPIPE_ERROR_INPUT);
    SUCCEEDS(imgpipe_decode(context, file, size, "a.png", options, &picture));
    const imgpipe_image *image = imgpipe_picture_image(picture);
    CHECK(image->width == 3 && image->height == 2 && image->channels == 1 && imgpipe_picture_notes(picture) == 0);
    CHECK(memcmp((uint8_t *)image->pixels + (image->stride ? image->stride : 3), samples + 3, 3) == 0);
    imgpipe_picture_free(picture);
    imgpipe_free(file);

    SUCCEEDS(imgpipe_decode(context, deep, sizeof deep - 1, NULL, NULL, &picture));
    CHECK(*(uint8_t *)imgpipe_picture_image(picture)->pixels == 0x40);
    CHECK(strstr(imgpipe_note_text(imgpipe_picture_notes(picture)), "16") && !imgpipe_note_text(0));
    imgpipe_picture_free(picture);
    SAME(imgpipe_format_of_name("a.JPG"), "jpeg");
    CHECK(!imgpipe_format_of_name("a.txt"));
}

typedef struct calls {
    int files;
    size_t finished;
} calls;

static void on_file(void *user, const imgpipe_file *file) {
    if (((calls *)user)->files++) {
        SAME(file->input, "b.png");
        CHECK(file->error && !file->output);
        return;
    }
    SAME(file->output, "out/a.png");
    CHECK(!file->error && file->width == 2 && file->height == 3 && file->channels == 1 && !file->notes);
    CHECK(file->decoded == IMGPIPE_ON_CPU && file->processed == IMGPIPE_ON_CPU && file->encoded == IMGPIPE_ON_CPU);
    CHECK(!file->resumed && strstr(file->row, "\"status\":\"ok\""));
}

static void on_progress(void *user, const imgpipe_progress *progress) {
    ((calls *)user)->finished = progress->done + progress->failed;
}

static void use_jobs(const imgpipe_pipeline *pipeline, const imgpipe_options *options) {
    static const char *const inputs[] = {"b.png", "a.png"};
    calls seen = {0};
    const imgpipe_summary *summary;
    imgpipe_job filled;
    memset(&filled, 0, sizeof filled);
    imgpipe_job *job = followed_by_ones(&filled, sizeof filled);
    job->struct_size = sizeof *job;
    job->inputs = inputs;
    job->input_count = 2;
    job->output = "out/";
    job->device = "cpu";
    job->timings = job->wants_rows = true;
    job->on_file = on_file;
    job->on_progress = on_progress;
    job->user = &seen;
    SUCCEEDS(imgpipe_run(context, pipeline, job, options, &summary));
    CHECK(seen.files == 2 && seen.finished == 2);
    CHECK(summary->progress->total == 2 && summary->progress->done == 1 && summary->progress->failed == 1);
    CHECK(summary->progress->bytes_written > 0 && summary->on_gpu == 0 && summary->shard_count == 1);
    CHECK(summary->timing_count > 0 && summary->timings[0]->name && summary->timings[0]->place == IMGPIPE_ON_CPU);

    job->on_file = NULL;
    CHECK(imgpipe_run(context, pipeline, job, options, NULL) == IMGPIPE_ERROR_USAGE);
    job->resume = true;
    SUCCEEDS(imgpipe_run(context, pipeline, job, options, &summary));
    CHECK(summary->progress->resumed == 1);
    imgpipe_cancel(context);
    CHECK(imgpipe_run(context, pipeline, job, options, NULL) == IMGPIPE_ERROR_CANCELLED);
    free(job);
}

static void use_descriptions(void) {
    const imgpipe_stage *const *stages;
    SUCCEEDS(imgpipe_list_stages(context, &stages));
    while (*stages && strcmp((*stages)->name, "blur") != 0)
        stages++;
    CHECK(*stages && !(*stages)->measures && (*stages)->examples[0]);
    const imgpipe_parameter *radius = (*stages)->parameters[0];
    SAME(radius->name, "radius");
    SAME(radius->fallback, "1");
    CHECK(radius->positional && !radius->required);

    const imgpipe_cpu *cpu;
    SUCCEEDS(imgpipe_describe_cpu(context, &cpu));
    CHECK(*cpu->instruction_set && cpu->threads > 0 && cpu->memory > 0);
    const imgpipe_gpu *const *gpus;
    imgpipe_status status = imgpipe_list_gpus(context, &gpus);
    CHECK(status == IMGPIPE_OK ? *gpus[0]->name && gpus[0]->major > 0 : status == IMGPIPE_ERROR_DEVICE);
}

static void use_text(void) {
    static const char *const names[] = {"blur", "gray", NULL};
    CHECK(strncmp(imgpipe_version(), "1.", 2) == 0);
    SAME(imgpipe_suggest("grey", names), "gray");
    char *printable = imgpipe_printable("a\033b");
    CHECK(printable[0] == 'a' && !strchr(printable, '\033'));
    imgpipe_free(printable);
}

int main(void) {
    context = imgpipe_context_new();
    imgpipe_pipeline *pipeline = NULL;
    CHECK(imgpipe_pipeline_parse(context, "blurr", &pipeline) == IMGPIPE_ERROR_USAGE);
    CHECK(strstr(imgpipe_message(context), "blurr") != NULL);
    SUCCEEDS(imgpipe_pipeline_parse(context, "histogram invert transpose", &pipeline));
    imgpipe_options filled;
    memset(&filled, 0, sizeof filled);
    filled.struct_size = sizeof filled;
    filled.format = "png";
    imgpipe_options *options = followed_by_ones(&filled, sizeof filled);

    use_pixels(pipeline);
    use_files_in_memory(options);
    use_jobs(pipeline, options);
    use_descriptions();
    use_text();

    free(options);
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    puts("ok");
    return 0;
}
