// The kernel of both passes. A block keeps to a few panels, and multiplies them with one strip of lines after another.
// The next strip is on its way to shared memory meanwhile.
//
// A Direction says how the warps share that: each has a panel of its own, or a band of the strip.
//
//     static uint32_t strips(ip_shape target);
//     static Window window(const Pass &, uint32_t strip, int start, int end);   // of the taps from `start` to `end`
//     static size_t window_width(size_t taps), window_rows(size_t taps);        // at most
//     template <typename View> struct Band;                                     // see product.cuh; also `store`
#pragma once

#include "resize/translucent.cuh"
#include "resize/window.cuh"

#include <type_traits>

template <typename Direction>
constexpr int PANELS_A_BLOCK = Direction::ALONG_ROWS ? PASS_WARPS : 1;

template <typename Direction>
__host__ __device__ uint32_t panel_groups(ip_shape target) {
    constexpr uint32_t PANELS = PANELS_A_BLOCK<Direction>;
    return (panel_count(target_count(target, Direction::ALONG_ROWS)) + PANELS - 1) / PANELS;
}

// Of n such blocks, each takes every n-th strip.
template <typename Direction>
__host__ __device__ uint32_t blocks_a_group(ip_shape target, uint32_t strips_a_block) {
    return (Direction::strips(target) + strips_a_block - 1) / strips_a_block;
}

// With alpha there are 60 sums to a thread, and fewer registers would spill.
template <typename Direction, bool Staged>
__global__ void __launch_bounds__(PASS_THREADS, Direction::CHANNELS % 2 ? 5 : 3)
    resize_pass(const __grid_constant__ TileMap map, const ip_task *tasks, const __grid_constant__ PanelOwners owners,
                uint32_t strips_a_block) {
    using Product = std::conditional_t<Direction::CHANNELS % 2 != 0, PlainProduct, AlphaProduct>;
    constexpr bool ALONG_ROWS = Direction::ALONG_ROWS;
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const auto *table = static_cast<const ip_resize_pass *>(task.constants);
    const Pass pass = {task.source, task.target, table, table->across};
    uint32_t groups = panel_groups<Direction>(pass.target.shape), strips = Direction::strips(pass.target.shape);
    uint32_t blocks = blocks_a_group<Direction>(pass.target.shape, strips_a_block);
    // Neighbouring blocks read neighbouring parts of the same rows.
    uint32_t group = ALONG_ROWS ? tile.index % groups : tile.index / blocks;
    uint32_t strip = ALONG_ROWS ? tile.index / groups : tile.index % blocks;

    int targets = target_count(pass.target.shape, ALONG_ROWS);
    uint32_t first_panel = group * PANELS_A_BLOCK<Direction>;
    uint32_t last_panel = min(first_panel + PANELS_A_BLOCK<Direction>, panel_count(targets)) - 1;
    auto panel_at = [&](uint32_t number) {
        return Panel(table, tasks[owners.of[tile.image]].scratch, number, targets, panel_alignment(ALONG_ROWS));
    };
    // The shuffle tells the compiler that all lanes agree, so what follows from it stays in uniform registers.
    uint32_t warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0), own_panel = first_panel + (ALONG_ROWS ? warp : 0);
    Panel panel = panel_at(min(own_panel, last_panel));
    auto multiply = [&](auto &product, auto view) {
        const typename Direction::template Band<decltype(view)> band(pass, view, strip, warp);
        if (own_panel <= last_panel && band.exists())
            band.store(panel, product(pass, panel, band));
    };

    if constexpr (Staged) {
        int start = panel_at(first_panel).start, end = panel_at(last_panel).end;
        Window window = Direction::window(pass, strip, start, end);
        auto pitch = static_cast<uint32_t>(staged_pitch(Direction::window_width(end - start), Direction::PITCH_UNIT));
        auto buffer_bytes = static_cast<uint32_t>(pitch * Direction::window_rows(end - start));
        auto *weights = dynamic_shared<StepWeights>();
        uint32_t steps = (last_panel - first_panel + 1) * table->panel_steps;
        start_staging(panel_at(first_panel).steps, steps * sizeof(StepWeights), weights);
        auto *buffers = reinterpret_cast<uint8_t *>(weights + steps);
        StagedView next(buffers, pitch, window);
        start_staging<Direction::THREADS_A_ROW, Direction::COPIES_A_ROW>(pass.source, window, next);
        Product product(panel);
        panel.steps = weights + (own_panel - first_panel) * table->panel_steps;
        for (uint32_t buffer = buffer_bytes; strip < strips; strip += blocks, buffer ^= buffer_bytes) {
            const StagedView view = next;
            finish_staging();
            if (strip + blocks < strips) {
                window = Direction::window(pass, strip + blocks, start, end);
                next = StagedView(buffers + buffer, pitch, window);
                start_staging<Direction::THREADS_A_ROW, Direction::COPIES_A_ROW>(pass.source, window, next);
            }
            multiply(product, view);
        }
    } else {
        Product product(panel);
        for (; strip < strips; strip += blocks)
            multiply(product, DirectView{pass.source.pixels, pass.source.stride});
    }
}

// For the weights and both buffers.
template <typename Direction>
size_t staging_bytes(const ip_step *step) {
    const auto *table = static_cast<const ip_resize_pass *>(step->constants);
    int targets =
        ip_min(PANELS_A_BLOCK<Direction> * IP_PANEL_TARGETS, target_count(step->target, Direction::ALONG_ROWS));
    size_t taps = ip_pixels_under(table, targets) + panel_alignment(Direction::ALONG_ROWS) - 1;
    return size_t{panel_count(targets)} * table->panel_steps * sizeof(StepWeights) +
           2 * staged_pitch(Direction::window_width(taps), Direction::PITCH_UNIT) * Direction::window_rows(taps);
}

template <typename Direction, bool Staged>
void enqueue_pass(const ip_launch *launch, const PanelOwners &owners) {
    constexpr size_t MOST_STAGING_BYTES = 64 << 10, MOST_STRIPS_A_BLOCK = 24, BLOCKS_A_MULTIPROCESSOR = 16;
    bool takes[IP_MAX_BATCH];
    size_t strips = 0, shared_bytes = 0;
    for (int image = 0; image < launch->count; image++) {
        const ip_step *step = launch->steps[image];
        size_t bytes = staging_bytes<Direction>(step);
        takes[image] = Staged == (bytes <= MOST_STAGING_BYTES);
        if (!takes[image])
            continue;
        strips += size_t{panel_groups<Direction>(step->target)} * Direction::strips(step->target);
        shared_bytes = ip_max_size(shared_bytes, Staged ? bytes : 0);
    }
    // Long walks fetch their weights less often, but there must be enough blocks to fill the GPU.
    auto strips_a_block = static_cast<uint32_t>(
        ip_min_size(1 + strips / (BLOCKS_A_MULTIPROCESSOR * launch->multiprocessors), MOST_STRIPS_A_BLOCK));
    TileMap map = map_tiles(launch->count, [&](int image) {
        ip_shape target = launch->steps[image]->target;
        return takes[image] ? panel_groups<Direction>(target) * blocks_a_group<Direction>(target, strips_a_block) : 0;
    });
    enqueue(resize_pass<Direction, Staged>, {map.total(), PASS_THREADS, shared_bytes}, launch->stream, map,
            launch->tasks, owners, strips_a_block);
}

template <typename Direction>
void launch_pass(const ip_launch *launch) {
    PanelOwners owners = lay_out_panels(launch, Direction::ALONG_ROWS);
    enqueue_pass<Direction, true>(launch, owners);
    enqueue_pass<Direction, false>(launch, owners);
}
