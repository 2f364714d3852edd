// The kernels of both passes. A block keeps to a few panels, and multiplies them with one strip of lines after another.
// Where shared memory has room, it holds the weights throughout, and the next strip is on its way there meanwhile. A
// pass that shrinks too much for that goes through each strip in chunks.
//
// A Direction says how the warps share a block's work: each has one of its PANELS, or with one panel a band of the
// strip.
//
//     static uint32_t strips(ip_shape target);
//     static Window window(const Pass &, uint32_t strip, int start, int end);   // of the taps from `start` to `end`
//     static size_t window_width(size_t taps), window_rows(size_t taps);        // at most
//     struct Lines;                                                             // see product.cuh; also `store`
//     using InChunks = ...;                                                     // a Direction with one panel
#pragma once

#include "resize/translucent.cuh"

#include <type_traits>

template <typename Direction>
__host__ __device__ uint32_t panel_groups(ip_shape target) {
    return (panel_count(target_count(target, Direction::ALONG_ROWS)) + Direction::PANELS - 1) / Direction::PANELS;
}

// Of n such blocks, each takes every n-th strip.
template <typename Direction>
__host__ __device__ uint32_t blocks_a_group(ip_shape target, uint32_t strips_a_block) {
    return (Direction::strips(target) + strips_a_block - 1) / strips_a_block;
}

template <typename Direction>
__host__ __device__ size_t window_pitch(size_t taps) {
    return staged_pitch(Direction::window_width(taps), Direction::PITCH_UNIT);
}

template <typename Direction>
__device__ __forceinline__ void start_staging(const Pass &pass, Window window, StagedView view) {
    start_staging<Direction::THREADS_A_ROW, Direction::COPIES_A_ROW>(pass.source, window, view);
}

// A band whose taps and weights are all in shared memory. Each warp goes its own way.
template <typename Direction>
struct WholeBand : Direction::Lines {
    StagedView view;

    __device__ __forceinline__ const uint8_t *pixel(int part, int line, int tap) const {
        return this->pixel_in(view, part, line, tap);
    }

    __device__ __forceinline__ bool anywhere(bool here) const {
        return __any_sync(ALL_LANES, here);
    }

    template <bool TrueAlphas, typename Body>
    __device__ __forceinline__ void for_each_step(const Panel &panel, Body body) const {
        auto take = [&](const StepWeights *step, int first) {
            body(step->of_lane(), this->template load<TrueAlphas>(view, first, panel.end));
        };
        // The first step stands apart, so that the sums need no clearing.
        const StepWeights *step = panel.steps;
        take(step, panel.start);
#pragma unroll 1
        for (int first = panel.start + IP_PANEL_STEP_TAPS; first < panel.end; first += IP_PANEL_STEP_TAPS)
            take(++step, first);
    }
};

// A band that the whole block brings to shared memory a chunk at a time, while the multiprocessor's other blocks
// compute. Its warps must therefore decide alike.
template <typename Direction>
struct ChunkedBand : Direction::Lines {
    uint32_t strip;

    __device__ __forceinline__ const uint8_t *pixel(int part, int line, int tap) const {
        return this->pixel_in(DirectView{this->pass.source.pixels, this->pass.source.stride}, part, line, tap);
    }

    __device__ __forceinline__ bool anywhere(bool here) const {
        return __syncthreads_or(here && this->exists());
    }

    template <bool TrueAlphas, typename Body>
    __device__ __forceinline__ void for_each_step(const Panel &panel, Body body) const {
        auto *weights = dynamic_shared<StepWeights>();
        const StepWeights *next_weights = panel.steps;
#pragma unroll 1
        for (int start = panel.start; start < panel.end; start += CHUNK_TAPS, next_weights += CHUNK_STEPS) {
            int end = min(start + CHUNK_TAPS, panel.end);
            uint32_t steps = (end - start + IP_PANEL_STEP_TAPS - 1U) / IP_PANEL_STEP_TAPS;
            Window window = Direction::window(this->pass, strip, start, end);
            const StagedView view(reinterpret_cast<uint8_t *>(weights + CHUNK_STEPS),
                                  static_cast<uint32_t>(window_pitch<Direction>(CHUNK_TAPS)), window);
            __syncthreads();
            start_staging<Direction>(this->pass, window, view);
            start_staging(next_weights, steps * sizeof(StepWeights), weights);
            finish_staging();
            if (!this->exists())
                continue;
#pragma unroll 1
            for (uint32_t step = 0; step < steps; step++)
                body(weights[step].of_lane(),
                     this->template load<TrueAlphas>(view, start + static_cast<int>(step) * IP_PANEL_STEP_TAPS, end));
        }
    }
};

// With alpha there are 60 sums to a thread, and fewer registers would spill.
template <typename Direction, bool Chunked>
__global__ void __launch_bounds__(PASS_THREADS, Direction::CHANNELS % 2 ? 5 : 3)
    resize_pass(const __grid_constant__ TileMap map, const ip_task *tasks, const __grid_constant__ PanelOwners owners,
                uint32_t strips_a_block) {
    using Product = std::conditional_t<Direction::CHANNELS % 2 != 0, PlainProduct, AlphaProduct>;
    constexpr bool ALONG_ROWS = Direction::ALONG_ROWS;
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const auto *constants = static_cast<const ip_resize_pass *>(task.constants);
    const Panels panels(constants, tasks[owners.of[tile.image]].scratch, target_count(task.target.shape, ALONG_ROWS));
    const Pass pass = {task.source, task.target, panels.spans, constants->across};
    uint32_t groups = panel_groups<Direction>(pass.target.shape), strips = Direction::strips(pass.target.shape);
    uint32_t blocks = blocks_a_group<Direction>(pass.target.shape, strips_a_block);
    // Neighbouring blocks read neighbouring parts of the same rows.
    uint32_t group = ALONG_ROWS ? tile.index % groups : tile.index / blocks;
    uint32_t strip = ALONG_ROWS ? tile.index / groups : tile.index % blocks;

    uint32_t first_panel = group * Direction::PANELS;
    uint32_t last_panel = min(first_panel + Direction::PANELS, panel_count(panels.targets)) - 1;
    auto panel_at = [&](uint32_t number) { return Panel(panels, number, panel_alignment(ALONG_ROWS)); };
    // The shuffle tells the compiler that all lanes agree, so what follows from it stays in uniform registers.
    uint32_t warp = __shfl_sync(ALL_LANES, threadIdx.x / WARP, 0), own_panel = first_panel + warp % Direction::PANELS;
    Panel panel = panel_at(min(own_panel, last_panel));

    if constexpr (Chunked) {
        Product product(panel);
        for (; strip < strips; strip += blocks) {
            const ChunkedBand<Direction> band = {{pass, strip, warp}, strip};
            band.store(panel, product(pass, panel, band));
        }
    } else {
        int start = panel_at(first_panel).start, end = panel_at(last_panel).end;
        Window window = Direction::window(pass, strip, start, end);
        auto pitch = static_cast<uint32_t>(window_pitch<Direction>(end - start));
        auto buffer_bytes = static_cast<uint32_t>(pitch * Direction::window_rows(end - start));
        auto *weights = dynamic_shared<StepWeights>();
        uint32_t steps = (last_panel - first_panel + 1) * panels.steps_a_panel;
        start_staging(panels.steps_of(first_panel), steps * sizeof(StepWeights), weights);
        auto *buffers = reinterpret_cast<uint8_t *>(weights + steps);
        StagedView next(buffers, pitch, window);
        start_staging<Direction>(pass, window, next);
        Product product(panel);
        panel.steps = weights + (own_panel - first_panel) * panels.steps_a_panel;
        for (uint32_t buffer = buffer_bytes; strip < strips; strip += blocks, buffer ^= buffer_bytes) {
            const StagedView view = next;
            finish_staging();
            if (strip + blocks < strips) {
                window = Direction::window(pass, strip + blocks, start, end);
                next = StagedView(buffers + buffer, pitch, window);
                start_staging<Direction>(pass, window, next);
            }
            const WholeBand<Direction> band = {{pass, strip, warp}, view};
            if (own_panel <= last_panel && band.exists())
                band.store(panel, product(pass, panel, band));
        }
    }
}

template <typename Direction>
size_t window_bytes(size_t taps) {
    return window_pitch<Direction>(taps) * Direction::window_rows(taps);
}

// For the weights and both buffers.
template <typename Direction>
size_t whole_bytes(const ip_step *step) {
    const auto *pass = static_cast<const ip_resize_pass *>(step->constants);
    int targets = ip_min(Direction::PANELS * IP_PANEL_TARGETS, pass->axis.count);
    size_t taps = ip_pixels_under(pass, targets) + panel_alignment(Direction::ALONG_ROWS) - 1;
    return size_t{panel_count(targets)} * pass->panel_steps * sizeof(StepWeights) + 2 * window_bytes<Direction>(taps);
}

template <typename Direction, bool Chunked>
void enqueue_pass(const ip_launch *launch, const PanelOwners &owners, const bool *chunked, size_t shared_bytes) {
    constexpr size_t MOST_STRIPS_A_BLOCK = 24, BLOCKS_A_MULTIPROCESSOR = 16;
    auto groups_of = [&](int image) {
        return chunked[image] == Chunked ? panel_groups<Direction>(launch->steps[image]->target) : 0;
    };
    size_t strips = 0;
    for (int image = 0; image < launch->count; image++)
        strips += size_t{groups_of(image)} * Direction::strips(launch->steps[image]->target);
    // Long walks fetch their weights less often, but there must be enough blocks to fill the GPU.
    auto strips_a_block = static_cast<uint32_t>(
        ip_min_size(1 + strips / (BLOCKS_A_MULTIPROCESSOR * launch->multiprocessors), MOST_STRIPS_A_BLOCK));
    TileMap map = map_tiles(launch->count, [&](int image) {
        return groups_of(image) * blocks_a_group<Direction>(launch->steps[image]->target, strips_a_block);
    });
    enqueue(resize_pass<Direction, Chunked>, {map.total(), PASS_THREADS, shared_bytes}, launch->stream, map,
            launch->tasks, owners, strips_a_block);
}

template <typename Direction>
void launch_pass(const ip_launch *launch) {
    constexpr size_t MOST_WHOLE_BYTES = 64 << 10;
    using InChunks = typename Direction::InChunks;
    bool chunked[IP_MAX_BATCH];
    size_t most_bytes = 0;
    for (int image = 0; image < launch->count; image++) {
        size_t bytes = whole_bytes<Direction>(launch->steps[image]);
        chunked[image] = bytes > MOST_WHOLE_BYTES;
        most_bytes = ip_max_size(most_bytes, chunked[image] ? 0 : bytes);
    }
    PanelOwners owners = lay_out_panels(launch, Direction::ALONG_ROWS);
    enqueue_pass<Direction, false>(launch, owners, chunked, most_bytes);
    enqueue_pass<InChunks, true>(launch, owners, chunked,
                                 CHUNK_STEPS * sizeof(StepWeights) + window_bytes<InChunks>(CHUNK_TAPS));
}
