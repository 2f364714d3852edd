// Scan: a prefix sum of the histogram gives each level its place.
#include "common/measured_table.cuh"
#include "common/scan.cuh"
#include "equalize/equalize.h"

namespace {

struct Equalize {
    __device__ static uint8_t level(uint64_t count, uint64_t pixels) {
        __shared__ uint64_t lowest;
        uint64_t below = block_exclusive_sum<IP_LEVELS>(count).before;
        if (below == 0 && count > 0)
            lowest = count;
        __syncthreads();
        return ip_equalized(threadIdx.x, below + count, lowest, pixels);
    }
};

struct EqualizeInSteps {
    __device__ static uint8_t level(uint64_t count, uint64_t pixels) {
        __shared__ uint64_t highest;
        uint64_t below = block_exclusive_sum<IP_LEVELS>(count).before;
        if (below + count == pixels && count > 0)
            highest = count;
        __syncthreads();
        return ip_equalized_in_steps(threadIdx.x, below, highest, pixels);
    }
};

} // namespace

void ip_equalize_launch(const ip_launch *launch) {
    launch_measured_curve<Equalize>(launch);
}

void ip_equalize_in_steps_launch(const ip_launch *launch) {
    launch_measured_curve<EqualizeInSteps>(launch);
}
