// Otsu's running means must round as they do on the CPU, so one thread walks through the histogram.
#include "common/measured_table.cuh"
#include "common/pixel_16.cuh"
#include "threshold/threshold.h"

namespace {

struct Otsu {
    __device__ static uint8_t level(uint64_t count, uint64_t pixels) {
        __shared__ uint64_t counts[IP_LEVELS];
        __shared__ int threshold;
        counts[threadIdx.x] = count;
        __syncthreads();
        if (threadIdx.x == 0)
            threshold = ip_otsu_level(counts, IP_LEVELS, pixels);
        __syncthreads();
        return ip_stepped(threadIdx.x, threshold);
    }
};

__global__ void __launch_bounds__(1) find_otsu_16(const ip_task *tasks, uint32_t colors) {
    const ip_task task = tasks[blockIdx.x / colors];
    ip_find_otsu_16(&task, static_cast<int>(blockIdx.x % colors));
}

} // namespace

IP_DEFINE_LAUNCH_16(threshold)
IP_DEFINE_FUNCTION_16(otsu)

void ip_otsu_16_launch(const ip_launch *launch) {
    uint32_t colors = ip_color_channels(launch->host_tasks[0].source.shape.channels);
    enqueue(find_otsu_16, {launch->count * colors, 1}, launch->stream, launch->tasks, colors);
    launch_each_pixel_16<otsu_function_16>(launch);
}

void ip_otsu_launch(const ip_launch *launch) {
    launch_measured_curve<Otsu>(launch);
}
