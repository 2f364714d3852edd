// Batches through an engine, against what a job writes for the same files. With a GPU, "auto" runs them there.
#include "support/album.h"
#include "support/scratch.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *const DEVICES[] = {"cpu", "auto"};

typedef struct bench {
    imgpipe_context *context;
    imgpipe_pipeline *pipeline;
    imgpipe_engine *engine;
    test_album album;
} bench;

static void set_up(bench *self, const char *text, const char *device, const char *format) {
    test_random random = random_start();
    imgpipe_context *context = self->context = imgpipe_context_new();
    album_write(&self->album, &random, 70);
    assert_ok(imgpipe_pipeline_parse(context, text, &self->pipeline));
    imgpipe_engine_options engine = {sizeof engine, device, .gpu_memory = 64 << 20};
    imgpipe_options options = {sizeof options, format, .threads = 3};
    assert_ok(imgpipe_engine_open(context, self->pipeline, &engine, &options, &self->engine));
}

static void tear_down(bench *self) {
    imgpipe_engine_close(self->engine);
    imgpipe_pipeline_free(self->pipeline);
    imgpipe_context_free(self->context);
    album_free(&self->album);
}

static imgpipe_batch *finished(const bench *self, imgpipe_request request) {
    imgpipe_context *context = self->context;
    imgpipe_batch *batch;
    assert_ok(imgpipe_submit(context, self->engine, &request, &batch));
    assert_ok(imgpipe_batch_wait(context, batch, NULL));
    return batch;
}

static void keep_row(void *user, const imgpipe_file *file) {
    ip_text_add((ip_text *)user + strtol(file->input + strlen("in/"), NULL, 10), file->row);
}

static void test_files_and_measurements_equal_a_jobs(void **state) {
    (void)state;
    for (size_t device = 0; device < IP_COUNT_OF(DEVICES); device++) {
        bench self;
        set_up(&self, "resize:fit=40 stats", DEVICES[device], "png");
        imgpipe_context *context = self.context;
        ip_text rows[ALBUM_SIZE] = {0}, expected = {0};
        imgpipe_job job = {sizeof job,       (const char *[]){"in"}, 1,
                           .output = "out/", .device = "cpu",        .overwrite = true,
                           .user = rows,     .on_file = keep_row,    .wants_rows = true};
        assert_ok(imgpipe_run(context, self.pipeline, &job, &(imgpipe_options){sizeof(imgpipe_options), "png"}, NULL));

        imgpipe_batch *batch = finished(&self, album_request(&self.album, IMGPIPE_AS_FILES));
        for (size_t i = 0; i < ALBUM_SIZE; i++) {
            const imgpipe_result *result = imgpipe_batch_result(batch, i);
            char path[32];
            snprintf(path, sizeof path, "out/%02zu.png", i);
            assert_int_equal(result->status, album_is_bad(i) ? IMGPIPE_ERROR_INPUT : IMGPIPE_OK);
            if (scratch_read(path, &expected)) {
                assert_int_equal(result->file_size, expected.length);
                assert_memory_equal(result->file, expected.data, expected.length);
                assert_non_null(strstr(rows[i].data, result->measurements + 1));
                assert_int_equal(result->processed,
                                 imgpipe_engine_gpu(self.engine) < 0 ? IMGPIPE_ON_CPU : IMGPIPE_ON_GPU);
            }
            ip_text_free(&rows[i]);
        }
        assert_non_null(strstr(imgpipe_batch_result(batch, ALBUM_BROKEN)->error, "truncated"));
        assert_non_null(strstr(imgpipe_batch_result(batch, ALBUM_MISSING)->error, "No such file"));
        assert_null(imgpipe_batch_result(batch, ALBUM_SIZE));
        imgpipe_batch_free(batch);
        ip_text_free(&expected);
        tear_down(&self);
    }
}

#define TO_TENSOR "rgb resize:fill=17x9 normalize:type=f16 planar"
enum { ENTRY_SIZE = 17 * 9 * 3 * 2 };

// Without assertions, for other threads and processes.
static bool fills_tensor(imgpipe_engine *engine, const test_album *album, const uint8_t *expected) {
    imgpipe_context *context = imgpipe_context_new();
    uint8_t tensor[ALBUM_SIZE * ENTRY_SIZE];
    memset(tensor, 0xAB, sizeof tensor);
    imgpipe_request request = album_request(album, IMGPIPE_INTO_HOST_TENSOR);
    request.tensor = &(imgpipe_image){tensor, 0, 17, 9, 3, IMGPIPE_F16, true};
    imgpipe_batch *batch;
    bool filled = imgpipe_submit(context, engine, &request, &batch) == IMGPIPE_OK &&
                  imgpipe_batch_wait(context, batch, NULL) == IMGPIPE_OK &&
                  memcmp(tensor, expected, sizeof tensor) == 0;
    imgpipe_batch_free(batch);
    imgpipe_context_free(context);
    return filled;
}

static void test_pixels_and_a_host_tensor_equal_a_stack(void **state) {
    (void)state;
    for (size_t device = 0; device < IP_COUNT_OF(DEVICES); device++) {
        bench self;
        set_up(&self, TO_TENSOR, DEVICES[device], NULL);
        uint8_t *expected = album_stack(self.pipeline, ENTRY_SIZE);
        assert_true(fills_tensor(self.engine, &self.album, expected));
        imgpipe_batch *batch = finished(&self, album_request(&self.album, IMGPIPE_AS_PIXELS));
        for (size_t i = 0; i < ALBUM_SIZE; i++) {
            const imgpipe_image *image = &imgpipe_batch_result(batch, i)->image;
            assert_int_equal(imgpipe_image_bytes(image), album_is_bad(i) ? 0 : ENTRY_SIZE);
            if (!album_is_bad(i))
                assert_memory_equal(image->pixels, expected + i * ENTRY_SIZE, ENTRY_SIZE);
        }
        imgpipe_batch_free(batch);
        free(expected);
        tear_down(&self);
    }
}

typedef struct client {
    const bench *self;
    const uint8_t *expected;
    pthread_t thread;
    bool good;
} client;

static void *submit_often(void *argument) {
    client *one = argument;
    for (int round = 0; round < 10; round++)
        one->good = one->good && fills_tensor(one->self->engine, &one->self->album, one->expected);
    return NULL;
}

static void test_threads_share_an_engine(void **state) {
    (void)state;
    bench self;
    set_up(&self, TO_TENSOR, "cpu", NULL);
    uint8_t *expected = album_stack(self.pipeline, ENTRY_SIZE);
    client clients[4];
    for (size_t i = 0; i < IP_COUNT_OF(clients); i++) {
        clients[i] = (client){&self, expected, .good = true};
        assert_int_equal(pthread_create(&clients[i].thread, NULL, submit_often, &clients[i]), 0);
    }
    for (size_t i = 0; i < IP_COUNT_OF(clients); i++) {
        pthread_join(clients[i].thread, NULL);
        assert_true(clients[i].good);
    }
    free(expected);
    tear_down(&self);
}

static void test_batches_may_be_abandoned_and_outlive_their_engine(void **state) {
    (void)state;
    bench self;
    set_up(&self, "blur", "auto", NULL);
    imgpipe_context *context = self.context;
    imgpipe_request request = album_request(&self.album, IMGPIPE_AS_PIXELS), empty = {sizeof empty};
    imgpipe_batch *batches[4];
    for (size_t i = 0; i < IP_COUNT_OF(batches); i++)
        assert_ok(imgpipe_submit(context, self.engine, i == 2 ? &empty : &request, &batches[i]));
    assert_null(imgpipe_batch_result(batches[3], 0));
    imgpipe_engine_close(self.engine);
    self.engine = NULL;
    imgpipe_batch_free(batches[1]);
    imgpipe_batch_free(batches[0]);
    for (size_t i = 2; i < IP_COUNT_OF(batches); i++) {
        assert_ok(imgpipe_batch_wait(context, batches[i], NULL));
        assert_int_equal(imgpipe_batch_result(batches[i], 0) != NULL, i == 3);
        imgpipe_batch_free(batches[i]);
    }
    tear_down(&self);
}

static void test_wrong_requests_and_shapes_are_named(void **state) {
    (void)state;
    bench self;
    set_up(&self, "rgb", "cpu", NULL);
    imgpipe_context *context = self.context;
    imgpipe_batch *batch;
    uint8_t tensor[ALBUM_SIZE * 3];
    imgpipe_image dot = {tensor, 0, 1, 1, 3}, spaced = {tensor, 4, 1, 1, 3};
    const struct {
        imgpipe_request request;
        const char *words;
    } wrong[] = {
        {{sizeof(imgpipe_request), 1}, "neither a path nor a buffer"},
        {{sizeof(imgpipe_request), 1, .buffers = self.album.buffers}, "sizes"},
        {{sizeof(imgpipe_request), .delivery = IMGPIPE_AS_FILES}, "need a format"},
        {{sizeof(imgpipe_request), .delivery = IMGPIPE_INTO_HOST_TENSOR}, "needs a tensor"},
        {{sizeof(imgpipe_request), .delivery = IMGPIPE_INTO_HOST_TENSOR, .tensor = &spaced}, "must touch"},
        {{sizeof(imgpipe_request), .delivery = IMGPIPE_INTO_GPU_TENSOR, .tensor = &dot}, "no GPU"},
    };
    for (size_t i = 0; i < IP_COUNT_OF(wrong); i++)
        assert_refused(imgpipe_submit(context, self.engine, &wrong[i].request, &batch), IMGPIPE_ERROR_USAGE,
                       wrong[i].words);
    imgpipe_engine *other;
    imgpipe_engine_options two = {sizeof two, "gpu:0,1"}, absent = {sizeof absent, "gpu:99"};
    assert_refused(imgpipe_engine_open(context, NULL, &two, NULL, &other), IMGPIPE_ERROR_USAGE, "one GPU");
    assert_int_equal(imgpipe_engine_open(context, NULL, &absent, NULL, &other), IMGPIPE_ERROR_DEVICE);

    imgpipe_request request = album_request(&self.album, IMGPIPE_INTO_HOST_TENSOR);
    request.tensor = &dot;
    batch = finished(&self, request);
    assert_non_null(strstr(imgpipe_batch_result(batch, 0)->error, "the tensor's entries are 1x1 RGB"));
    imgpipe_batch_free(batch);
    tear_down(&self);
}

static bool blurs_on_threads(imgpipe_context *context, uint8_t *result) {
    static uint8_t pixels[600 * 600];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i >> 7);
    imgpipe_pipeline *blur;
    imgpipe_options options = {sizeof options, "png", .threads = 4};
    imgpipe_image source = {pixels, 0, 600, 600, 1}, target = {result, 0, 600, 600, 1};
    void *file = NULL;
    size_t size;
    bool good = imgpipe_pipeline_parse(context, "blur", &blur) == IMGPIPE_OK &&
                imgpipe_apply(context, blur, &source, &target, &options) == IMGPIPE_OK &&
                imgpipe_encode(context, &target, NULL, &options, &file, &size) == IMGPIPE_OK;
    imgpipe_free(file);
    imgpipe_pipeline_free(blur);
    return good;
}

static void test_everything_works_after_a_fork(void **state) {
    (void)state;
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    skip(); // their own threads' records do not survive one
#endif
    static uint8_t before[600 * 600], after[600 * 600];
    bench self;
    set_up(&self, TO_TENSOR, "auto", NULL);
    uint8_t *expected = album_stack(self.pipeline, ENTRY_SIZE);
    assert_true(fills_tensor(self.engine, &self.album, expected) && blurs_on_threads(self.context, before));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        imgpipe_job job = {sizeof job, (const char *[]){"in"}, 1, .output = "child.npy"};
        bool good = fills_tensor(self.engine, &self.album, expected) && imgpipe_engine_gpu(self.engine) == -1 &&
                    blurs_on_threads(self.context, after) && memcmp(before, after, sizeof before) == 0 &&
                    imgpipe_run(self.context, self.pipeline, &job, NULL, NULL) == IMGPIPE_OK;
        tear_down(&self);
        _exit(!good);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_true(fills_tensor(self.engine, &self.album, expected));
    free(expected);
    tear_down(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_files_and_measurements_equal_a_jobs),
        scratch_test(test_pixels_and_a_host_tensor_equal_a_stack),
        scratch_test(test_threads_share_an_engine),
        scratch_test(test_batches_may_be_abandoned_and_outlive_their_engine),
        scratch_test(test_wrong_requests_and_shapes_are_named),
        scratch_test(test_everything_works_after_a_fork),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
