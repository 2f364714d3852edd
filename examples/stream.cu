// Draws a picture with a kernel of its own, turns it into a model's input on the same stream, and checks the result
// against the CPU's.
//
//     nvcc stream.cu $(pkg-config --cflags --libs imgpipe) -o stream
#include <imgpipe.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

static void check(cudaError_t status) {
    if (status != cudaSuccess) {
        std::fprintf(stderr, "stream: %s\n", cudaGetErrorString(status));
        std::exit(1);
    }
}

static void check(imgpipe_context *context, imgpipe_status status) {
    if (status != IMGPIPE_OK) {
        std::fprintf(stderr, "stream: %s\n", imgpipe_message(context));
        std::exit(1);
    }
}

__global__ void draw_rings(uint8_t *pixels, size_t stride) {
    int x = threadIdx.x, y = blockIdx.x;
    for (int channel = 0; channel < 3; channel++)
        pixels[y * stride + 3 * x + channel] = (x * x + y * y) >> (5 + channel);
}

int main() {
    imgpipe_context *context = imgpipe_context_new();
    imgpipe_pipeline *pipeline;
    check(context, imgpipe_pipeline_parse(context, "resize:short=256 crop:224 normalize planar", &pipeline));

    imgpipe_image frame = {}, tensor;
    frame.width = 640;
    frame.height = 480;
    frame.channels = 3;
    check(cudaMallocPitch(&frame.pixels, &frame.stride, 3 * frame.width, frame.height));
    check(context, imgpipe_result_shape(context, pipeline, &frame, nullptr, &tensor));
    check(cudaMalloc(&tensor.pixels, imgpipe_image_bytes(&tensor)));

    // Nothing waits between these: the stream keeps them in order.
    cudaStream_t stream;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    draw_rings<<<frame.height, frame.width, 0, stream>>>(static_cast<uint8_t *>(frame.pixels), frame.stride);
    check(context, imgpipe_apply_on_gpu(context, pipeline, &frame, &tensor, nullptr, stream));

    std::vector<uint8_t> drawn(imgpipe_image_bytes(&frame)), from_gpu(imgpipe_image_bytes(&tensor)), from_cpu(from_gpu);
    check(cudaMemcpyAsync(from_gpu.data(), tensor.pixels, from_gpu.size(), cudaMemcpyDeviceToHost, stream));
    check(cudaMemcpyAsync(drawn.data(), frame.pixels, drawn.size(), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaFree(frame.pixels));
    check(cudaFree(tensor.pixels));

    frame.pixels = drawn.data();
    tensor.pixels = from_cpu.data();
    check(context, imgpipe_apply(context, pipeline, &frame, &tensor, nullptr));
    std::printf("%dx%dx%d floats, %s\n", tensor.channels, tensor.height, tensor.width,
                from_gpu == from_cpu ? "the same on the GPU and the CPU" : "DIFFERENT on the GPU and the CPU");

    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    check(cudaStreamDestroy(stream));
    return from_gpu == from_cpu ? 0 : 1;
}
