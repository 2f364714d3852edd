// Pictures in device memory for the benchmarks of the kernels, and timing with device events.
#pragma once

#include "codec_bench.cuh"
#include "gpu/stages.h"
#include "work/recipe.h"

// A photograph's alpha is a copy of its red, unless it is opaque.
enum class Content { PHOTO, OPAQUE_PHOTO, NOISE, FLAT };

// Memory that the peers and the pictures take from, apart from any queue.
class DeviceBuffer {
  public:
    explicit DeviceBuffer(size_t size);
    DeviceBuffer(const DeviceBuffer &) = delete;
    DeviceBuffer &operator=(const DeviceBuffer &) = delete;
    ~DeviceBuffer();

    uint8_t *bytes = nullptr;
};

// An RGB picture file, decoded and uploaded. It is never freed.
ip_image upload_photo(const std::string &path);

// Covers `image` with copies of the photograph, with noise or with one colour.
void paint(const ip_image &image, Content content, const ip_image &photo, void *stream);

ip_image download(const ip_image &image, ip_arena *arena);

// The plan of a pipeline for one shape, with no limit on the pixels. It is never freed.
ip_plan plan_for(const std::string &pipeline, ip_shape shape);

// Ends the program unless the CPU gives the same pixels and measurements. All but `target` are on the host.
void require_cpu_result(const ip_plan &plan, const ip_image &source, const ip_image &target,
                        const ip_measurement *measurements);

double median(std::vector<double> values);

// The median of several runs. `enqueue` puts the work on the queue's stream.
double device_seconds(ip_gpu_queue *queue, const std::function<void()> &enqueue);

// The same for the kernels of some plans, without the upload of their few records.
double stage_seconds(ip_gpu_queue *queue, std::vector<ip_gpu_run> &runs);
