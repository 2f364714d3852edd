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

} // namespace

void ip_equalize_launch(const ip_launch *launch) {
    launch_measured_curve<Equalize>(launch);
}
