// Scan: a prefix sum of the histogram tells each level whether a cut uses it up.
#include "autocontrast/autocontrast.h"
#include "common/pixel_16.cuh"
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

// A block for each colour channel of each image, and a thread for each run of levels.
__global__ void __launch_bounds__(IP_LEVELS) find_stretches_16(const ip_task *tasks, uint32_t colors) {
    constexpr int RUN = IP_LEVELS_16 / IP_LEVELS;
    const ip_task &task = tasks[blockIdx.x / colors];
    const uint64_t *counts = task.measurement + blockIdx.x % colors * IP_LEVELS_16 + threadIdx.x * RUN;
    uint64_t cut = *static_cast<const uint64_t *>(task.constants), own = 0;
    for (int i = 0; i < RUN; i++)
        own += counts[i];
    BlockSum<uint64_t> sum = block_exclusive_sum<IP_LEVELS>(own);
    int cut_below = 0, cut_above = 0;
    for (int i = 0; i < RUN; i++) {
        cut_above += sum.total - sum.before <= cut;
        sum.before += counts[i];
        cut_below += sum.before <= cut;
    }
    int low = block_exclusive_sum<IP_LEVELS>(cut_below).total;
    int high = IP_WHITE_16 - block_exclusive_sum<IP_LEVELS>(cut_above).total;
    if (threadIdx.x == 0)
        static_cast<ip_stretch_16 *>(task.scratch)[blockIdx.x % colors] = ip_stretch_between_ends(low, high);
}

} // namespace

IP_DEFINE_FUNCTION_16(autocontrast)

void ip_autocontrast_16_launch(const ip_launch *launch) {
    uint32_t colors = ip_color_channels(launch->host_tasks[0].source.shape.channels);
    enqueue(find_stretches_16, {launch->count * colors, IP_LEVELS}, launch->stream, launch->tasks, colors);
    launch_each_pixel_16<autocontrast_function_16>(launch);
}

void ip_autocontrast_launch(const ip_launch *launch) {
    uint32_t colors = ip_color_channels(launch->host_tasks[0].source.shape.channels);
    enqueue(make_stretching_tables, {launch->count * colors, IP_LEVELS}, launch->stream, launch->tasks, colors);
    ip_measured_tables_launch(launch);
}
