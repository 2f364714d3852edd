// The public library on the caller's device memory and stream, against the same call on the CPU.
#include "support/api.h"

#include <cuda_runtime_api.h>
#include <semaphore.h>

enum { IN_FLIGHT = 5 };

static const char *const PIPELINES[] = {
    "",
    "histogram",
    "gray blur:3 transpose histogram",
    "rgb resize:short=40,filter=bilinear crop:33 normalize planar",
    "stats equalize sharpen rotate:90",
    "planar",
    "stats crop:9 pad:border=3,color=navy trim:0 pad:border=2 histogram trim:200 flip",
};

// An image at the same odd place in a block of host memory and in one of device memory.
typedef struct twin {
    imgpipe_image on_host, on_device;
    uint8_t *host, *device;
    size_t size;
} twin;

static twin make_twin(test_random *random, imgpipe_image image, cudaStream_t stream) {
    size_t offset = (size_t)random_between(random, 0, 19), gap = (size_t)random_between(random, 0, 19);
    image.padded = random_between(random, 0, 2) == 0;
    if (image.padded) {
        offset = 0;
        gap = ip_round_up(image.stride, 16) - image.stride;
    }
    image.stride += gap;
    twin made = {image, image, .size = offset + imgpipe_image_bytes(&image) - gap + image.padded * IMGPIPE_PADDING};
    made.host = malloc(made.size);
    for (size_t i = 0; i < made.size; i++)
        made.host[i] = (uint8_t)random_next(random);
    assert_int_equal(cudaMalloc((void **)&made.device, made.size), cudaSuccess);
    assert_int_equal(cudaMemcpyAsync(made.device, made.host, made.size, cudaMemcpyHostToDevice, stream), cudaSuccess);
    made.on_host.pixels = made.host + offset;
    made.on_device.pixels = made.device + offset;
    return made;
}

// The whole blocks, so the bytes between the rows too.
static void check_and_free(twin *pair, cudaStream_t stream) {
    uint8_t *fetched = malloc(pair->size);
    assert_int_equal(cudaMemcpyAsync(fetched, pair->device, pair->size, cudaMemcpyDeviceToHost, stream), cudaSuccess);
    assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
    assert_memory_equal(fetched, pair->host, pair->size);
    free(fetched);
    free(pair->host);
    cudaFree(pair->device);
}

static void check_pipeline(imgpipe_context *context, test_random *random, const char *text, cudaStream_t stream) {
    imgpipe_pipeline *pipeline;
    assert_ok(imgpipe_pipeline_parse(context, text, &pipeline));
    twin sources[IN_FLIGHT], targets[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++) {
        imgpipe_image target, source = {.width = random_between(random, 20, 150),
                                        .height = random_between(random, 20, 90),
                                        .channels = random_between(random, 1, 4)};
        source.stride = (size_t)source.width * (size_t)source.channels;
        sources[i] = make_twin(random, source, stream);
        if (strstr(text, "trim")) {
            assert_refused(imgpipe_result_shape(context, pipeline, &source, NULL, &target), IMGPIPE_ERROR_USAGE,
                           "imgpipe_applied_shape");
            assert_refused(imgpipe_apply(context, pipeline, &sources[i].on_host, &sources[i].on_host, NULL),
                           IMGPIPE_ERROR_USAGE, "imgpipe_applied_shape");
            assert_ok(imgpipe_apply_on_gpu(context, pipeline, &sources[i].on_device, NULL, NULL, stream));
            assert_ok(imgpipe_applied_shape(context, &target));
        } else {
            assert_ok(imgpipe_result_shape(context, pipeline, &source, NULL, &target));
        }
        targets[i] = make_twin(random, target, stream);
    }

    const char *json;
    for (int i = 0; i < IN_FLIGHT; i++)
        assert_ok(imgpipe_apply_on_gpu(context, pipeline, &sources[i].on_device, &targets[i].on_device, NULL, stream));
    assert_ok(imgpipe_measurements(context, &json));
    char *measured_on_gpu = strdup(json);
    for (int i = 0; i < IN_FLIGHT; i++)
        assert_ok(imgpipe_apply(context, pipeline, &sources[i].on_host, &targets[i].on_host, NULL));
    assert_ok(imgpipe_measurements(context, &json));
    assert_string_equal(measured_on_gpu, json);

    for (int i = 0; i < IN_FLIGHT; i++) {
        check_and_free(&sources[i], stream);
        check_and_free(&targets[i], stream);
    }
    free(measured_on_gpu);
    imgpipe_pipeline_free(pipeline);
}

static void device_memory_gives_the_cpus_bytes(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    imgpipe_context *context = imgpipe_context_new();
    for (int round = 0; round < test_rounds(3); round++) {
        // The context outlives each stream, and every third round uses the default one.
        cudaStream_t stream = NULL;
        if (round % 3 != 2)
            assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
        for (size_t i = 0; i < IP_COUNT_OF(PIPELINES); i++)
            check_pipeline(context, &random, PIPELINES[i], stream);
        if (stream)
            cudaStreamDestroy(stream);
    }
    imgpipe_context_free(context);
}

static void require_waits_for_its_measurement(void **state) {
    (void)state;
    require_gpu();
    test_random random = random_start();
    imgpipe_context *context = imgpipe_context_new();
    twin noise = make_twin(&random, (imgpipe_image){.stride = 40, .width = 40, .height = 30, .channels = 1}, NULL);
    for (int drops = 0; drops < 2; drops++) {
        imgpipe_pipeline *pipeline;
        assert_ok(imgpipe_pipeline_parse(context, drops ? "require:std=100" : "require:std=50", &pipeline));
        assert_int_equal(imgpipe_apply_on_gpu(context, pipeline, &noise.on_device, NULL, NULL, NULL),
                         drops ? IMGPIPE_DROPPED : IMGPIPE_OK);
        imgpipe_pipeline_free(pipeline);
    }
    check_and_free(&noise, NULL);
    imgpipe_context_free(context);
}

// The emulator has one kind of memory, and its streams never lag.
#ifndef IP_EMULATED_GPU
static void host_memory_is_refused(void **state) {
    (void)state;
    require_gpu();
    imgpipe_context *context = imgpipe_context_new();
    uint8_t pixels[4] = {0};
    imgpipe_image on_host = {.pixels = pixels, .width = 2, .height = 2, .channels = 1}, on_device = on_host;
    assert_int_equal(cudaMalloc(&on_device.pixels, sizeof pixels), cudaSuccess);
    assert_refused(imgpipe_apply_on_gpu(context, NULL, &on_host, &on_device, NULL, NULL), IMGPIPE_ERROR_USAGE,
                   "source");
    assert_refused(imgpipe_apply_on_gpu(context, NULL, &on_device, &on_host, NULL, NULL), IMGPIPE_ERROR_USAGE,
                   "target");
    assert_ok(imgpipe_apply_on_gpu(context, NULL, &on_device, &on_device, NULL, NULL));
    imgpipe_context_free(context);
    cudaFree(on_device.pixels);
}

static void hold_stream(void *gate) {
    sem_wait(gate);
}

// A call that waited for the held stream would never return, and work on another stream would see the old pixels.
static void works_in_the_order_of_the_callers_stream(void **state) {
    (void)state;
    require_gpu();
    imgpipe_context *context = imgpipe_context_new();
    imgpipe_pipeline *pipeline;
    assert_ok(imgpipe_pipeline_parse(context, "invert blur", &pipeline));
    uint8_t fetched[64];
    imgpipe_image image = {.width = 8, .height = 8, .channels = 1};
    cudaStream_t stream;
    assert_int_equal(cudaMalloc(&image.pixels, sizeof fetched), cudaSuccess);
    assert_int_equal(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    cudaMemsetAsync(image.pixels, 0, sizeof fetched, stream);
    for (int warm_up = 0; warm_up < 2; warm_up++)
        assert_ok(imgpipe_apply_on_gpu(context, pipeline, &image, &image, NULL, stream));

    sem_t gate;
    sem_init(&gate, 0, 0);
    assert_int_equal(cudaLaunchHostFunc(stream, hold_stream, &gate), cudaSuccess);
    cudaMemsetAsync(image.pixels, 55, sizeof fetched, stream);
    assert_ok(imgpipe_apply_on_gpu(context, pipeline, &image, &image, NULL, stream));
    assert_int_equal(cudaStreamQuery(stream), cudaErrorNotReady);
    sem_post(&gate);
    cudaMemcpyAsync(fetched, image.pixels, sizeof fetched, cudaMemcpyDeviceToHost, stream);
    assert_int_equal(cudaStreamSynchronize(stream), cudaSuccess);
    for (size_t i = 0; i < sizeof fetched; i++)
        assert_int_equal(fetched[i], 200);

    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    cudaStreamDestroy(stream);
    cudaFree(image.pixels);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(device_memory_gives_the_cpus_bytes),
        cmocka_unit_test(require_waits_for_its_measurement),
#ifndef IP_EMULATED_GPU
        cmocka_unit_test(host_memory_is_refused),
        cmocka_unit_test(works_in_the_order_of_the_callers_stream),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
