// Otsu's running means must round as they do on the CPU, so one thread walks through the histogram.
#include "common/measured_table.cuh"
#include "threshold/threshold.h"

namespace {

struct Otsu {
    __device__ static uint8_t level(uint64_t count, uint64_t pixels) {
        __shared__ uint64_t counts[IP_LEVELS];
        __shared__ int threshold;
        counts[threadIdx.x] = count;
        __syncthreads();
        if (threadIdx.x == 0)
            threshold = ip_otsu_level(counts, pixels);
        __syncthreads();
        return ip_stepped(threadIdx.x, threshold);
    }
};

} // namespace

void ip_otsu_launch(const ip_launch *launch) {
    launch_measured_curve<Otsu>(launch);
}
