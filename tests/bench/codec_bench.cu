#include "bench/codec_bench.cuh"

#include "core/clock.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <thread>

void give_up(const std::string &message) {
    fflush(stdout);
    fprintf(stderr, "%s\n", message.c_str());
    std::_Exit(1);
}

void require(bool succeeded, const ip_error &error) {
    if (!succeeded)
        give_up(error.message);
}

void require(cudaError_t status) {
    if (status != cudaSuccess)
        give_up(std::string("CUDA failed: ") + cudaGetErrorString(status));
}

void require(nvjpegStatus_t status) {
    if (status != NVJPEG_STATUS_SUCCESS)
        give_up("nvJPEG failed with status " + std::to_string(status));
}

std::vector<std::vector<uint8_t>> read_folder(const std::string &folder, size_t most) {
    std::vector<std::filesystem::path> paths;
    std::error_code error;
    for (const auto &entry : std::filesystem::directory_iterator(folder, error))
        if (entry.is_regular_file() && entry.path().filename().string()[0] != '.')
            paths.push_back(entry.path());
    if (paths.empty())
        give_up("no files in " + folder);
    std::sort(paths.begin(), paths.end());
    paths.resize(std::min(paths.size(), most));
    std::vector<std::vector<uint8_t>> files;
    for (const auto &path : paths) {
        std::vector<uint8_t> &bytes = files.emplace_back(std::filesystem::file_size(path));
        if (!std::ifstream(path, std::ios::binary)
                 .read(reinterpret_cast<char *>(bytes.data()), static_cast<std::streamsize>(bytes.size())))
            give_up("cannot read " + path.string());
    }
    return files;
}

static void on_threads(int count, const std::function<void(int)> &work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; i++)
        threads.emplace_back(work, i);
    for (std::thread &thread : threads)
        thread.join();
}

double measure_rate(int threads, double seconds, const std::function<std::unique_ptr<Worker>(int)> &make_worker) {
    std::vector<std::unique_ptr<Worker>> workers(threads);
    on_threads(threads, [&](int i) {
        workers[i] = make_worker(i);
        workers[i]->run_batch();
    });
    double rates[3];
    for (double &rate : rates) {
        std::atomic<size_t> images = 0;
        double start = ip_now();
        on_threads(threads, [&](int i) {
            do
                images += workers[i]->run_batch();
            while (ip_now() - start < seconds);
        });
        rate = static_cast<double>(images) / (ip_now() - start);
    }
    on_threads(threads, [&](int i) { workers[i]->check(); });
    std::sort(std::begin(rates), std::end(rates));
    return rates[1];
}
