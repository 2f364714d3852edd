// What the benchmarks of the GPU codecs share: their input files, and timing work on several threads.
#pragma once

#include "core/error.h"

#include <cuda_runtime.h>
#include <functional>
#include <memory>
#include <nvjpeg.h>
#include <string>
#include <vector>

// These end the program with a message.
[[noreturn]] void give_up(const std::string &message);
void require(bool succeeded, const ip_error &error);
void require(cudaError_t status);
void require(nvjpegStatus_t status);

// The first `most` files of a folder in the order of their names. Hidden files are left out.
std::vector<std::vector<uint8_t>> read_folder(const std::string &folder, size_t most);

// One thread's share of the work, with its own stream and memory.
struct Worker {
    Worker() = default;
    Worker(const Worker &) = delete;
    Worker &operator=(const Worker &) = delete;
    virtual ~Worker() = default;

    // Does one batch to its end, and returns the number of images in it.
    virtual size_t run_batch() = 0;
    // Ends the program unless the last batch's result is right.
    virtual void check() = 0;
};

// Images a second: the median of three runs of about `seconds` each, after a batch on each thread to warm up.
double measure_rate(int threads, double seconds, const std::function<std::unique_ptr<Worker>(int thread)> &make_worker);
