// Feeds a kernel of its own with batches of pictures, which are decoded and resized on the GPU and never visit the
// host. It prints each picture's mean brightness.
//
//     nvcc batches.cu $(pkg-config --cflags --libs imgpipe) -o batches
//     ./batches photos/*.jpg
#include <imgpipe.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int SIDE = 224, SAMPLES = 3 * SIDE * SIDE, BATCH = 64, THREADS = 256;

static void fail(const char *message) {
    std::fprintf(stderr, "batches: %s\n", message);
    std::exit(1);
}

static void check(cudaError_t status) {
    if (status != cudaSuccess)
        fail(cudaGetErrorString(status));
}

static void check(imgpipe_context *context, imgpipe_status status) {
    if (status != IMGPIPE_OK)
        fail(imgpipe_message(context));
}

// A block for each picture.
__global__ void add_up(const uint8_t *pictures, unsigned *sums) {
    unsigned sum = 0;
    for (int i = threadIdx.x; i < SAMPLES; i += THREADS)
        sum += pictures[blockIdx.x * SAMPLES + i];
    atomicAdd(&sums[blockIdx.x], sum);
}

int main(int argument_count, char **arguments) {
    char **paths = arguments + 1;
    int count = argument_count - 1;
    imgpipe_context *context = imgpipe_context_new();
    imgpipe_pipeline *pipeline;
    imgpipe_engine *engine;
    imgpipe_engine_options on_gpu = {sizeof on_gpu, "gpu"};
    check(context, imgpipe_pipeline_parse(context, "rgb resize:fill=224x224 planar", &pipeline));
    check(context, imgpipe_engine_open(context, pipeline, &on_gpu, nullptr, &engine));

    cudaStream_t stream;
    uint8_t *tensors;
    unsigned *sums;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaMalloc(&tensors, 2 * BATCH * SAMPLES));
    check(cudaMalloc(&sums, count * sizeof *sums));
    check(cudaMemsetAsync(sums, 0, count * sizeof *sums, stream));

    // Two tensors take turns. The engine writes into one only after the kernel that the stream has for it.
    auto tensor_for = [&](int first) { return tensors + first / BATCH % 2 * BATCH * SAMPLES; };
    auto submit = [&](int first) {
        imgpipe_image entry = {tensor_for(first), 0, SIDE, SIDE, 3, IMGPIPE_U8, true};
        imgpipe_request request = {sizeof request, static_cast<size_t>(std::min(BATCH, count - first)), paths + first};
        request.delivery = IMGPIPE_INTO_GPU_TENSOR;
        request.tensor = &entry;
        request.stream = stream;
        imgpipe_batch *batch;
        check(context, imgpipe_submit(context, engine, &request, &batch));
        return batch;
    };

    imgpipe_batch *next = count > 0 ? submit(0) : nullptr;
    for (int first = 0; first < count; first += BATCH) {
        imgpipe_batch *batch = next;
        int size = std::min(BATCH, count - first);
        next = first + BATCH < count ? submit(first + BATCH) : nullptr;
        check(context, imgpipe_batch_wait(context, batch, stream));
        add_up<<<size, THREADS, 0, stream>>>(tensor_for(first), sums + first);
        for (int i = 0; i < size; i++)
            if (const char *cause = imgpipe_batch_result(batch, i)->error)
                std::fprintf(stderr, "batches: %s: %s\n", paths[first + i], cause);
        imgpipe_batch_free(batch);
    }

    std::vector<unsigned> found(count);
    check(cudaMemcpyAsync(found.data(), sums, count * sizeof *sums, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    for (int i = 0; i < count; i++)
        std::printf("%7.3f %s\n", static_cast<double>(found[i]) / SAMPLES, paths[i]);

    imgpipe_engine_close(engine);
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    check(cudaFree(tensors));
    check(cudaFree(sums));
    check(cudaStreamDestroy(stream));
}
