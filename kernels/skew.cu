// Five launches: the edges, the gaps, a block for each coarse angle, one for each fine angle, and the verdict.
#include "common/scan.cuh"
#include "deskew/skew.h"

namespace {

constexpr int THREADS = 512, WARPS = THREADS / WARP, RUN = 8;

__device__ __forceinline__ ip_skew_search search_of(const ip_task &task) {
    return *static_cast<const ip_skew_search *>(task.constants);
}

// A thread goes down a run of one strip's cells.
__global__ void __launch_bounds__(IP_SKEW_STRIPS)
    edges_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_skew_search search = search_of(task);
    const ip_skew_strip strip = ip_skew_strip_at(task.source.shape, static_cast<int>(threadIdx.x));
    const uint64_t scale = ip_skew_scale(&search, strip, task.source.shape.channels);
    auto level_at = [&](int row) {
        uint32_t sum = 0;
        int top = ip_clamp(row, 0, search.rows - 1) * search.cell_height;
        for (int y = top; y < top + search.cell_height; y++) {
            const uint8_t *samples = ip_row(&task.source, y) + strip.first;
            for (int i = 0; i < strip.count; i++)
                sum += samples[i];
        }
        return static_cast<int>(sum * scale >> 32);
    };
    int16_t *edges = ip_skew_edges(task.scratch, &search, static_cast<int>(threadIdx.x));
    int first = static_cast<int>(tile.index) * RUN, above = level_at(first - 1), level = level_at(first);
    for (int y = first; y < min(first + RUN, search.rows); y++) {
        int below = level_at(y + 1);
        edges[y] = y == 0 || y == search.rows - 1 ? int16_t{0} : ip_skew_edge(above, below);
        above = level;
        level = below;
    }
}

__global__ void __launch_bounds__(IP_SKEW_STRIPS)
    gaps_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks) {
    __shared__ int activities[IP_SKEW_STRIPS];
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_skew_search search = search_of(task);
    const int band = static_cast<int>(tile.index), thread = static_cast<int>(threadIdx.x);
    activities[thread] = ip_skew_activity(ip_skew_edges(task.scratch, &search, thread), search.rows, band);
    __syncthreads();
    if (thread < IP_SKEW_PANELS)
        ip_skew_gaps(task.scratch, &search, band)[thread] = ip_skew_gaps_of(activities, thread);
}

__device__ __forceinline__ unsigned long long square(int sum) {
    return static_cast<unsigned long long>(int64_t{sum} * sum);
}

// By a warp, whose lanes hold two rows each and all get the result.
__device__ __forceinline__ void score_band(const int16_t *edges, int rows, const int *shifts, int band, int panel,
                                           uint64_t gaps, ip_skew_score *score) {
    static_assert(IP_SKEW_BAND == 2 * WARP);
    const int y = band * IP_SKEW_BAND + static_cast<int>(threadIdx.x % WARP);
    gaps |= uint64_t{1} << IP_SKEW_PANEL;
    for (int s = 0; s < IP_SKEW_PANEL; s++) {
        if (gaps >> s & 1)
            continue;
        int upper = 0, lower = 0;
        for (; !(gaps >> s & 1); s++) {
            ip_skew_taps taps = ip_skew_taps_at(shifts[s], band, panel);
            upper += ip_skew_term(edges + s * rows, rows, taps, y);
            lower += ip_skew_term(edges + s * rows, rows, taps, y + WARP);
        }
        ip_skew_add(score, warp_sum(square(max(upper, 0)) + square(max(lower, 0))),
                    warp_sum(square(min(upper, 0)) + square(min(lower, 0))));
    }
}

__global__ void __launch_bounds__(THREADS)
    score_kernel(const __grid_constant__ TileMap tiles, const ip_task *tasks, bool fine) {
    __shared__ int shifts[IP_SKEW_PANEL];
    const Tile tile = find_tile(tiles, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const ip_skew_search search = search_of(task);
    auto *scores = static_cast<ip_skew_scores *>(task.scratch);
    const int index = static_cast<int>(tile.index), thread = static_cast<int>(threadIdx.x);
    if (thread < IP_SKEW_PANEL) {
        int angle = fine ? ip_skew_fine_angle(&search, scores, index) : ip_skew_coarse_angle(&search, index);
        shifts[thread] = ip_skew_shift(&search, task.source.shape.width, angle, thread);
    }
    __syncthreads();
    const int warp = thread / WARP, panel = warp % IP_SKEW_PANELS;
    const int16_t *edges = ip_skew_edges(task.scratch, &search, panel * IP_SKEW_PANEL);
    ip_skew_score own = {};
    for (int band = warp / IP_SKEW_PANELS; band < ip_skew_bands(&search); band += WARPS / IP_SKEW_PANELS)
        score_band(edges, search.rows, shifts, band, panel, ip_skew_gaps(task.scratch, &search, band)[panel], &own);
    auto weaker = block_exclusive_sum<THREADS, unsigned long long>(thread % WARP ? 0 : own.weaker).total;
    auto both = block_exclusive_sum<THREADS, unsigned long long>(thread % WARP ? 0 : own.both).total;
    if (thread == 0)
        (fine ? scores->fine_weaker : scores->coarse)[index] = weaker;
    if (thread == 0 && fine)
        scores->fine[index] = both;
}

__global__ void __launch_bounds__(1) decide_kernel(const ip_task *tasks) {
    const ip_task task = tasks[blockIdx.x];
    const ip_skew_search search = search_of(task);
    ip_skew_decide(&search, static_cast<const ip_skew_scores *>(task.scratch), task.measurement);
}

} // namespace

void ip_skew_launch(const ip_launch *launch) {
    auto search = [&](int i) { return static_cast<const ip_skew_search *>(launch->steps[i]->constants); };
    TileMap runs = map_tiles(launch->count, [&](int i) { return ip_divide_up(search(i)->rows, RUN); });
    TileMap bands = map_tiles(launch->count, [&](int i) { return ip_skew_bands(search(i)); });
    TileMap coarse = map_tiles(launch->count, [&](int i) { return search(i)->coarse_count; });
    TileMap fine = map_tiles(launch->count, [](int) { return IP_SKEW_FINE; });
    enqueue(edges_kernel, {runs.total(), IP_SKEW_STRIPS}, launch->stream, runs, launch->tasks);
    enqueue(gaps_kernel, {bands.total(), IP_SKEW_STRIPS}, launch->stream, bands, launch->tasks);
    enqueue(score_kernel, {coarse.total(), THREADS}, launch->stream, coarse, launch->tasks, false);
    enqueue(score_kernel, {fine.total(), THREADS}, launch->stream, fine, launch->tasks, true);
    enqueue(decide_kernel, {static_cast<uint32_t>(launch->count), 1}, launch->stream, launch->tasks);
}
