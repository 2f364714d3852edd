// Finds where each block starts in each scan. A walker is one warp, and all scans of all files are walked at once: one
// that refines others follows a group of blocks behind them.
#include "jpeg/decode/scans/dc.cuh"
#include "jpeg/decode/scans/first.cuh"
#include "jpeg/decode/scans/refining.cuh"

namespace jpeg_decode {
namespace {

// An interval's last block must end in its last byte.
template <typename Walker>
__device__ __forceinline__ bool walk_intervals(const ScriptJob &job, const Scan &scan, WalkerMemory &memory,
                                               uint32_t interval) {
    Walker walker(job, scan, memory);
    for (; interval < scan.interval_count; interval += scan.walkers) {
        const uint32_t *starts = scan.interval_starts + interval;
        Progress progress = {MARK_SCALE * starts[0], MARK_SCALE * starts[1], 0};
        walker.start_interval();
        for_groups_of(scan, interval, [&](uint32_t first, uint32_t count) {
            walker.walk_group(first, count, progress);
            return !progress.has_failed();
        });
        if (progress.end_mark - progress.mark >= 8 * MARK_SCALE || progress.run > 0)
            return false;
    }
    return true;
}

// Such a scan has one bit for each block, and needs no walk.
__device__ __forceinline__ bool intervals_fit_dc_bits(const Scan &scan) {
    uint32_t interval_blocks = scan.mcus_per_interval * scan.blocks_per_mcu;
    bool fit = true;
    for (uint32_t interval = lane(); interval < scan.interval_count; interval += WARP) {
        uint32_t blocks = min(interval_blocks, ip_jpeg_scan_blocks(&scan) - interval * interval_blocks);
        fit &= scan.interval_starts[interval + 1] - scan.interval_starts[interval] - blocks < 8;
    }
    return fit;
}

__device__ __forceinline__ bool walk_scan(const ScriptJob &job, const Scan &scan, uint32_t interval) {
    __shared__ WalkerMemory shared;
    WalkerMemory &memory = *opaque(&shared);
    switch (scan.kind) {
    case IP_SCAN_REFINING_AC:
        return walk_intervals<RefiningWalker>(job, scan, memory, interval);
    case IP_SCAN_FIRST_AC:
        return walk_intervals<FirstWalker>(job, scan, memory, interval);
    case IP_SCAN_REFINING_DC:
        return intervals_fit_dc_bits(scan);
    default:
        return walk_intervals<DcWalker>(job, scan, memory, interval);
    }
}

constexpr int THREADS = 2 * WARP; // a walker and its follower

// Work goes out in the order in which thread blocks and their warps start, so none waits for one that has not.
__global__ void __launch_bounds__(THREADS, 8)
    walk_jpeg_scans(const ScriptJob *jobs, uint32_t *tickets, const __grid_constant__ TileMap map) {
    __shared__ uint32_t ticket, warps_started;
    if (threadIdx.x == 0) {
        ticket = atomicAdd(tickets, 1U);
        warps_started = 0;
    }
    __syncthreads();
    bool follows = __any_sync(ALL_LANES, lane() == 0 && atomicAdd(&warps_started, 1U) > 0);
    Tile tile = find_tile(map, ticket);
    const ScriptJob &job = jobs[tile.image];
    if (__any_sync(ALL_LANES, is_rejected(job)))
        return;
    const Scan *scan = job.scans;
    for (; tile.index >= scan->walkers; scan++)
        tile.index -= scan->walkers;
    if (follows && scan->masks)
        follow_walker(job, *scan, tile.index);
    else if (!follows && !walk_scan(job, *scan, tile.index))
        reject(job);
}

} // namespace

void walk_scans(const ScriptBatch &batch) {
    TileMap map = map_tiles(batch.count, [&](int i) { return batch.walkers[i]; });
    enqueue(walk_jpeg_scans, {map.total(), THREADS}, batch.stream, batch.device_jobs, batch.tickets, map);
}

} // namespace jpeg_decode
