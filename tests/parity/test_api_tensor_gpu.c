// An engine's tensors on the GPU, against the .npy that a job writes on the CPU.
#include "support/album.h"
#include "support/scratch.h"

#include <cuda_runtime_api.h>
#include <unistd.h>

enum { GUARD = 0xAB, GUARD_BYTES = 64 };

typedef struct trial {
    const char *pipeline;
    imgpipe_image entry;
    size_t offset; // of the tensor in its allocation
    uint64_t gpu_memory;
} trial;

typedef struct bench {
    imgpipe_context *context;
    imgpipe_pipeline *pipeline;
    imgpipe_engine *engine;
    test_album album;
    cudaStream_t stream;
    imgpipe_image entry;
    uint8_t *memory, *expected; // with the guards
    size_t size;
} bench;

static void set_up(bench *self, trial wanted, int longest_side) {
    require_gpu();
    test_random random = random_start();
    imgpipe_context *context = self->context = imgpipe_context_new();
    album_write(&self->album, &random, longest_side);
    assert_ok(imgpipe_pipeline_parse(context, wanted.pipeline, &self->pipeline));
    size_t entry_size = imgpipe_image_bytes(&wanted.entry), start = GUARD_BYTES + wanted.offset;
    uint8_t *samples = album_stack(self->pipeline, entry_size);
    self->size = start + ALBUM_SIZE * entry_size + GUARD_BYTES;
    self->expected = memset(malloc(self->size), GUARD, self->size);
    memcpy(self->expected + start, samples, ALBUM_SIZE * entry_size);
    free(samples);

    assert_int_equal(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking), cudaSuccess);
    assert_int_equal(cudaMalloc((void **)&self->memory, self->size), cudaSuccess);
    self->entry = wanted.entry;
    self->entry.pixels = self->memory + start;
    imgpipe_engine_options engine = {sizeof engine, "gpu", .gpu_memory = wanted.gpu_memory};
    imgpipe_options options = {sizeof options, .threads = 3};
    assert_ok(imgpipe_engine_open(context, self->pipeline, &engine, &options, &self->engine));
}

static void tear_down(bench *self) {
    imgpipe_engine_close(self->engine);
    imgpipe_pipeline_free(self->pipeline);
    imgpipe_context_free(self->context);
    album_free(&self->album);
    free(self->expected);
    cudaFree(self->memory);
    cudaStreamDestroy(self->stream);
}

// The stream first spoils the tensor, which the engine must wait for.
static imgpipe_batch *fill_tensor(bench *self) {
    imgpipe_context *context = self->context;
    imgpipe_request request = album_request(&self->album, IMGPIPE_INTO_GPU_TENSOR);
    request.tensor = &self->entry;
    request.stream = self->stream;
    imgpipe_batch *batch;
    assert_int_equal(cudaMemsetAsync(self->memory, GUARD, self->size, self->stream), cudaSuccess);
    assert_ok(imgpipe_submit(context, self->engine, &request, &batch));
    assert_ok(imgpipe_batch_wait(context, batch, self->stream));
    return batch;
}

static void check_tensor(const bench *self) {
    uint8_t *found = malloc(self->size);
    assert_int_equal(cudaMemcpyAsync(found, self->memory, self->size, cudaMemcpyDeviceToHost, self->stream),
                     cudaSuccess);
    assert_int_equal(cudaStreamSynchronize(self->stream), cudaSuccess);
    assert_memory_equal(found, self->expected, self->size);
    free(found);
}

static void test_tensors_equal_a_stack(void **state) {
    (void)state;
    static const trial trials[] = {
        {"rgb resize:short=36,filter=bilinear crop:32 normalize planar", {NULL, 0, 32, 32, 3, IMGPIPE_F32, true}},
        {"rgb resize:fill=17x9 flip:horizontal normalize:type=f16", {NULL, 0, 17, 9, 3, IMGPIPE_F16}, 2},
        {"rgb crop:20x70", {NULL, 0, 20, 70, 3}, 4},
        {"flatten gray resize:31x5", {NULL, 0, 31, 5, 1}, 1},
    };
    for (size_t i = 0; i < IP_COUNT_OF(trials); i++) {
        bench self;
        set_up(&self, trials[i], gpu_is_slow() ? 50 : 900);
        imgpipe_batch *batch = fill_tensor(&self);
        check_tensor(&self);
        for (size_t k = 0; k < ALBUM_SIZE; k++) {
            const imgpipe_result *result = imgpipe_batch_result(batch, k);
            assert_int_equal(result->status, album_is_bad(k) ? IMGPIPE_ERROR_INPUT : IMGPIPE_OK);
            if (!album_is_bad(k) && strstr(self.album.paths[k], ".jpg"))
                assert_true(result->decoded == IMGPIPE_ON_GPU && result->processed == IMGPIPE_ON_GPU);
        }
        imgpipe_batch_free(batch);
        tear_down(&self);
    }
}

// A real GPU takes memory for each kernel at its first launch, and other processes take and free some too.
#ifdef IP_EMULATED_GPU
enum { MOST_TRIES = 1 };
#else
enum { MOST_TRIES = 2000 };
#endif

static size_t free_gpu_memory(void) {
    size_t free_bytes, total_bytes;
    assert_int_equal(cudaMemGetInfo(&free_bytes, &total_bytes), cudaSuccess);
    return free_bytes;
}

static void test_what_does_not_fit_its_memory_goes_through_the_cpu(void **state) {
    (void)state;
    bench self;
    set_up(&self, (trial){"rgb crop:8", {NULL, 0, 8, 8, 3}, .gpu_memory = 100 << 10}, 250);
    int by_place[3] = {0};
    bool steady = false;
    for (int tries = MOST_TRIES; tries > 0 && !steady; tries--) {
        size_t free_bytes = free_gpu_memory();
        for (int round = 0; round < 4; round++) {
            imgpipe_batch *batch = fill_tensor(&self);
            check_tensor(&self);
            for (size_t k = 0; k < ALBUM_SIZE; k++)
                by_place[imgpipe_batch_result(batch, k)->processed]++;
            imgpipe_batch_free(batch);
        }
        steady = free_gpu_memory() == free_bytes;
    }
    assert_true(by_place[IMGPIPE_ON_CPU] > 0 && by_place[IMGPIPE_ON_GPU] > 0);
    assert_true(steady);
    tear_down(&self);
}

static void test_a_result_of_another_shape_fails_and_is_cleared(void **state) {
    (void)state;
    bench self;
    set_up(&self, (trial){"rgb crop:6x4", {NULL, 0, 4, 6, 3}}, 30);
    memset(self.expected + GUARD_BYTES, 0, self.size - 2 * GUARD_BYTES);
    imgpipe_batch *batch = fill_tensor(&self);
    check_tensor(&self);
    assert_non_null(strstr(imgpipe_batch_result(batch, 0)->error, "the result is 6x4 RGB"));
    imgpipe_batch_free(batch);
    tear_down(&self);
}

#ifndef IP_EMULATED_GPU
static void dawdle(void *unused) {
    (void)unused;
    usleep(200000);
}

static void test_neither_side_overtakes_a_stream_that_is_held_up(void **state) {
    (void)state;
    bench self;
    set_up(&self, (trial){"rgb resize:fill=64x64", {NULL, 0, 64, 64, 3}}, 200);
    // Loading a kernel would wait for the stream.
    for (int round = 0; round < 3; round++) {
        imgpipe_batch_free(fill_tensor(&self));
        check_tensor(&self);
    }
    assert_int_equal(cudaLaunchHostFunc(self.stream, dawdle, NULL), cudaSuccess);
    imgpipe_batch_free(fill_tensor(&self));
    check_tensor(&self);
    tear_down(&self);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_tensors_equal_a_stack),
        scratch_test(test_what_does_not_fit_its_memory_goes_through_the_cpu),
        scratch_test(test_a_result_of_another_shape_fails_and_is_cleared),
#ifndef IP_EMULATED_GPU
        scratch_test(test_neither_side_overtakes_a_stream_that_is_held_up),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
