#include "device_pictures.cuh"

#include "cpu/executor.h"
#include "gpu/timer.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <iterator>
#include <thread>

namespace {

constexpr int RUNS = 5;

__global__ void paint_kernel(ip_image image, Content content, ip_image photo) {
    int y = static_cast<int>(blockIdx.x), channels = image.shape.channels;
    const uint8_t *photo_row = ip_row(&photo, ip_reflect(y, photo.shape.height));
    for (int x = static_cast<int>(threadIdx.x); x < image.shape.width; x += static_cast<int>(blockDim.x)) {
        const uint8_t *photo_pixel = photo_row + ip_reflect(x, photo.shape.width) * photo.shape.channels;
        uint32_t noise = x * 0x9E3779B1U + y * 0x85EBCA77U;
        noise = (noise ^ noise >> 15) * 0x2C1B3C6DU;
        noise = (noise ^ noise >> 13) * 0x297A2D39U;
        noise ^= noise >> 16;
        for (int channel = 0; channel < channels; channel++)
            ip_row(&image, y)[x * channels + channel] = content == Content::FLAT ? 200
                                                        : content == Content::NOISE
                                                            ? noise >> 8 * channel
                                                            : photo_pixel[channel % photo.shape.channels];
        if (content == Content::OPAQUE_PHOTO)
            ip_row(&image, y)[x * channels + channels - 1] = UINT8_MAX;
    }
}

bool same_pixels(const ip_image &a, const ip_image &b) {
    for (int y = 0; y < ip_row_count(a.shape); y++)
        if (memcmp(ip_row(&a, y), ip_row(&b, y), ip_row_bytes(a.shape)) != 0)
            return false;
    return true;
}

} // namespace

DeviceBuffer::DeviceBuffer(size_t size) {
    require(cudaMalloc(&bytes, size + IP_GPU_ALIGNMENT));
}

DeviceBuffer::~DeviceBuffer() {
    cudaFree(bytes);
}

ip_image upload_photo(const std::string &path) {
    std::ifstream stream(path, std::ios::binary);
    std::vector<uint8_t> bytes{std::istreambuf_iterator<char>(stream), {}};
    if (bytes.empty())
        give_up("cannot read " + path);
    ip_bytes file = {bytes.data(), bytes.size()};
    bytes.resize(bytes.size() + IP_READ_SLACK);
    file.data = bytes.data();

    ip_decode_options options = {IP_DEFAULT_MAX_PIXELS, IP_FORMAT_NONE, false, IP_ISA_BASELINE};
    ip_arena arena = {};
    ip_header header;
    ip_image image;
    ip_error error;
    require(ip_read_header(file, &options, &arena, &header, &error) &&
                ip_image_allocate(&image, header.shape, &arena, &error) &&
                ip_decode(file, &options, &arena, &header, &image, &error),
            error);
    ip_image photo = image;
    require(cudaMalloc(&photo.pixels, image.stride * image.shape.height));
    require(cudaMemcpy(photo.pixels, image.pixels, image.stride * image.shape.height, cudaMemcpyHostToDevice));
    ip_arena_free(&arena);
    return photo;
}

void paint(const ip_image &image, Content content, const ip_image &photo, void *stream) {
    paint_kernel<<<image.shape.height, 256, 0, static_cast<cudaStream_t>(stream)>>>(image, content, photo);
}

ip_image download(const ip_image &image, ip_arena *arena) {
    ip_image host;
    ip_error error;
    require(ip_image_allocate(&host, image.shape, arena, &error), error);
    require(cudaMemcpy(host.pixels, image.pixels, ip_image_bytes(image.shape), cudaMemcpyDeviceToHost));
    return host;
}

ip_plan plan_for(const std::string &pipeline, ip_shape shape) {
    static ip_arena plans;
    ip_error error;
    const ip_pipeline *parsed = ip_pipeline_parse(pipeline.c_str(), &error);
    require(parsed != nullptr, error);
    ip_recipe recipe = ip_default_recipe(parsed);
    recipe.max_pixels = UINT64_MAX;
    ip_plan plan;
    require(ip_recipe_plan(&recipe, {shape, 1, false}, &plans, &plan, &error), error);
    return plan;
}

void require_cpu_result(const ip_plan &plan, const ip_image &source, const ip_image &target,
                        const ip_measurement *measurements) {
    static ip_arena arena;
    ip_arena_reset(&arena);
    ip_cpu_options options = {ip_default_recipe(nullptr).isa, static_cast<int>(std::thread::hardware_concurrency()),
                              nullptr};
    ip_image expected;
    ip_measurement expected_measurements[IP_MAX_REPORTS];
    ip_error error;
    require(ip_cpu_run(&plan, &source, &options, &arena, &expected, expected_measurements, &error), error);
    if (!same_pixels(expected, target))
        give_up("the GPU's pixels differ from the CPU's");
    for (int i = 0; i < plan.step_count; i++) {
        int slot = plan.steps[i]->report_slot;
        size_t size = plan.steps[i]->operation->measurement_words * sizeof(uint64_t);
        if (slot >= 0 && memcmp(expected_measurements[slot].words, measurements[slot].words, size) != 0)
            give_up("the GPU's measurement differs from the CPU's");
    }
}

double median(std::vector<double> values) {
    std::sort(values.begin(), values.end());
    return values[values.size() / 2];
}

double device_seconds(ip_gpu_queue *queue, const std::function<void()> &enqueue) {
    auto *stream = static_cast<cudaStream_t>(queue->stream);
    cudaEvent_t start, end;
    require(cudaEventCreate(&start));
    require(cudaEventCreate(&end));
    std::vector<double> seconds;
    for (int run = 0; run < RUNS; run++) {
        require(cudaEventRecord(start, stream));
        enqueue();
        require(cudaEventRecord(end, stream));
        require(cudaEventSynchronize(end));
        float milliseconds = 0;
        require(cudaEventElapsedTime(&milliseconds, start, end));
        seconds.push_back(milliseconds / 1e3);
    }
    cudaEventDestroy(start);
    cudaEventDestroy(end);
    return median(seconds);
}

double stage_seconds(ip_gpu_queue *queue, std::vector<ip_gpu_run> &runs) {
    static ip_gpu_timer timer;
    ip_gpu_need need = {0, 0};
    for (const ip_gpu_run &run : runs)
        ip_gpu_add_need(&need, ip_gpu_stages_need(run.plan));
    std::vector<double> seconds;
    for (int i = 0; i < RUNS; i++) {
        ip_error error;
        require(ip_gpu_reserve(queue, need, &error), error);
        ip_gpu_run_stages(queue, runs.data(), static_cast<int>(runs.size()), &timer);
        require(ip_gpu_wait(queue, &error), error);
        ip_timings timings = {};
        ip_gpu_timer_collect(&timer, &timings);
        seconds.push_back(0);
        for (int k = 0; k < timings.count; k++)
            seconds.back() += timings.entries[k].seconds;
    }
    return median(seconds);
}
