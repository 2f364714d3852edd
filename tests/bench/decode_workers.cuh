// The decoders that the benchmark compares. Each goes from files in pinned memory to RGB pixels on the device.
#pragma once

#include "bench/codec_bench.cuh"
#include "codec/codec.h"

// A folder's files one after the other in pinned memory, repeated until they fill the largest batch.
struct JpegSet {
    JpegSet(const std::vector<std::vector<uint8_t>> &distinct, size_t count);
    JpegSet(const JpegSet &) = delete;
    JpegSet &operator=(const JpegSet &) = delete;
    ~JpegSet();

    uint8_t *memory = nullptr;
    std::vector<ip_bytes> files;
    std::vector<ip_shape> shapes;
    double mean_bytes = 0, mean_pixels = 0;
};

// The mean distance of a picture on the device from the CPU decoder's. One channel stands for the `gray` stage's
// result.
double distance_from_cpu(ip_bytes file, const ip_image &on_device);

// The last two show which half limits the whole.
enum class Task { TO_RGB, TO_GRAY, WITHOUT_UPLOAD, UPLOAD_ALONE };

std::unique_ptr<Worker> imgpipe_decoder(const JpegSet &set, size_t first, size_t count, Task task);

// nvJPEG has two interfaces: one takes a whole batch, and one splits an image's work into a host and a device phase.
std::unique_ptr<Worker> nvjpeg_batch_decoder(nvjpegHandle_t library, const JpegSet &set, size_t first, size_t count);
std::unique_ptr<Worker> nvjpeg_phased_decoder(nvjpegHandle_t library, nvjpegBackend_t back_end, const JpegSet &set,
                                              size_t first, size_t count);
