// Scan: a prefix sum of the histogram tells each level whether a cut uses it up.
#include "autocontrast/autocontrast.h"
#include "common/scan.cuh"

namespace {

// A block for each colour channel of each image, and a thread for each level.
__global__ void __launch_bounds__(IP_LEVELS) make_stretching_tables(const ip_task *tasks, uint32_t colors) {
    const ip_task &task = tasks[blockIdx.x / colors];
    uint32_t entry = blockIdx.x % colors * IP_LEVELS + threadIdx.x;
    uint64_t cut = *static_cast<const uint64_t *>(task.constants), count = task.measurement[entry];
    BlockSum<uint64_t> sum = block_exclusive_sum<IP_LEVELS>(count);
    int low = __syncthreads_count(sum.before + count <= cut);
    int high = IP_LEVELS - 1 - __syncthreads_count(sum.total - sum.before <= cut);
    static_cast<uint8_t *>(task.scratch)[entry] = ip_stretched(static_cast<int>(threadIdx.x), low, high);
}

} // namespace

void ip_autocontrast_launch(const ip_launch *launch) {
    uint32_t colors = ip_color_channels(launch->host_tasks[0].source.shape.channels);
    enqueue(make_stretching_tables, {launch->count * colors, IP_LEVELS}, launch->stream, launch->tasks, colors);
    ip_measured_tables_launch(launch);
}
