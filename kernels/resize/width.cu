// The pass along the rows. A block holds a tile of 32 rows in shared memory, with the channels separated. A warp makes
// one target column at a time, a lane for each row, so the weights are the same for the whole warp and no scale causes
// bank conflicts.
#include "resize/gather.cuh"
#include "resize/sums.cuh"

namespace {

constexpr int ROWS = WARP, WARPS = 8, THREADS = WARPS * WARP;
constexpr int PITCH = ROWS + 1; // words from one channel of a group to the next
constexpr int UNIT = 16;        // the pixels that a thread loads at once
constexpr int MOST_COLUMNS = 128;
constexpr size_t GOOD_SHARED_BYTES = 44 << 10, MOST_SHARED_BYTES = 64 << 10;

// For each image, the target columns of a tile: a multiple of 4, so that tiles start at whole words.
struct TileWidths {
    uint8_t columns[IP_MAX_BATCH];
};

// Odd, so that the lanes write to different banks.
__host__ __device__ constexpr int result_pitch(int columns, int channels) {
    return columns * channels / 4 | 1;
}

template <int Channels>
__device__ __forceinline__ void load_tile(const uint8_t *row, int units, uint32_t *words) {
#pragma unroll 2
    for (int unit = threadIdx.x % 8; unit < units; unit += 8) {
        uint4 vectors[Channels];
#pragma unroll
        for (int i = 0; i < Channels; i++)
            vectors[i] = __ldg(reinterpret_cast<const uint4 *>(row) + unit * Channels + i);
#pragma unroll
        for (int group = 0; group < 4; group++) {
            uint32_t channels[Channels];
            separate_channels<Channels>(reinterpret_cast<const uint32_t *>(vectors) + group * Channels, channels);
#pragma unroll
            for (int c = 0; c < Channels; c++)
                words[((4 * unit + group) * Channels + c) * PITCH] = channels[c];
        }
    }
}

template <int Channels>
__device__ void weigh_by_alpha(const ip_taps *taps, const uint32_t *words, uint8_t *pixel) {
    auto tap_at = [&](int place) {
        return reinterpret_cast<const uint8_t *>(words + place / 4 * Channels * PITCH) + place % 4;
    };
    int lead = taps->lead, count = taps->count, first_alpha = tap_at(lead)[(Channels - 1) * PITCH * 4];
    ip_alpha_sums sums = {};
    for (int tap = 0; tap < count; tap++)
        ip_add_alpha_tap(&sums, ip_tap_weight(taps, tap), tap_at(lead + tap), PITCH * 4, Channels, first_alpha);
    ip_apply_alpha_sums(&sums, Channels, pixel);
}

template <int Channels>
__device__ __forceinline__ void filter_column(const ip_taps *taps, const uint32_t *lane_words, int start,
                                              uint8_t *pixel) {
    ip_taps span = load_taps(taps);
    const uint32_t *words = lane_words + ((span.first - start) >> 2) * Channels * PITCH;
    uint32_t one_alpha = __byte_perm(words[(Channels - 1) * PITCH], 0, 0), other_alphas = 0;
    Sum sums[Channels];
#pragma unroll 2
    for (int group = 0; group < span.groups; group++) {
        GroupWeights weights = load_group(taps, group);
#pragma unroll
        for (int c = 0; c < Channels; c++)
            sums[c].add(words[(group * Channels + c) * PITCH], weights);
        other_alphas |= words[(group * Channels + Channels - 1) * PITCH] ^ one_alpha;
    }
#pragma unroll
    for (int c = 0; c < Channels; c++)
        pixel[c] = static_cast<uint8_t>(ip_clamp(sums[c].level(), 0, 255));
    if (ip_has_alpha(Channels) && other_alphas)
        weigh_by_alpha<Channels>(taps, words, pixel);
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    resize_width(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map,
                 const __grid_constant__ TileWidths widths) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const auto *pass = static_cast<const ip_resize_pass *>(task.constants);
    int tile_columns = widths.columns[tile.image], width = task.target.shape.width, height = task.target.shape.height;
    uint32_t tiles_across = (width + tile_columns - 1U) / tile_columns;
    int left = tile.index % tiles_across * tile_columns, top = tile.index / tiles_across * ROWS;
    int columns = min(tile_columns, width - left), pitch = result_pitch(tile_columns, Channels);
    uint32_t *results = dynamic_shared<uint32_t>(), *words = results + ROWS * pitch;

    // Eight threads share a row while loading and storing.
    int row = threadIdx.x / 8;
    ip_resize_pass table = *pass;
    const auto *first_taps = reinterpret_cast<const uint8_t *>(ip_taps_at(pass, left));
    auto taps_of = [&](int column) { return reinterpret_cast<const ip_taps *>(first_taps + column * table.pitch); };
    ip_taps last = load_taps(taps_of(columns - 1));
    int start = load_taps(taps_of(0)).first & -UNIT, units = (last.first + last.count - start + UNIT - 1) / UNIT;
    load_tile<Channels>(ip_row(&task.source, min(top + row, height - 1) + table.across) + start * Channels, units,
                        words + row);
    __syncthreads();

    int lane = threadIdx.x % WARP;
    for (int column = threadIdx.x / WARP; column < columns; column += WARPS)
        filter_column<Channels>(taps_of(column), words + lane, start,
                                reinterpret_cast<uint8_t *>(results + lane * pitch) + column * Channels);
    __syncthreads();

    if (top + row >= height)
        return;
    auto *target = reinterpret_cast<uint32_t *>(ip_row(&task.target, top + row) + left * Channels);
    for (int word = threadIdx.x % 8; 4 * word < columns * Channels; word += 8)
        target[word] = results[row * pitch + word];
}

size_t shared_bytes(const ip_step *step, int columns) {
    const auto *pass = static_cast<const ip_resize_pass *>(step->constants);
    int channels = step->source.channels;
    size_t pixels = static_cast<size_t>((columns - 1) * pass->scale) + 2 + ip_most_taps(pass) + UNIT;
    size_t groups = ip_round_up(ip_min_size(pixels, step->source.width), UNIT) / IP_GROUP_TAPS;
    return (groups * channels * PITCH + ROWS * result_pitch(columns, channels)) * sizeof(uint32_t);
}

// 0 when the taps of a few columns are too many for shared memory.
int choose_columns(const ip_step *step) {
    int columns = MOST_COLUMNS;
    while (columns > WARPS && shared_bytes(step, columns) > GOOD_SHARED_BYTES)
        columns -= WARPS;
    if (shared_bytes(step, columns) > MOST_SHARED_BYTES)
        return shared_bytes(step, 4) > MOST_SHARED_BYTES ? 0 : 4;
    size_t tiles = ip_divide_up(step->target.width, columns);
    return static_cast<int>(ip_round_up(ip_divide_up(step->target.width, tiles), WARPS));
}

} // namespace

void ip_resize_width_launch(const ip_launch *launch) {
    TileWidths widths = {};
    size_t most_bytes = 0;
    TileMap map = map_tiles(launch->count, [&](int i) -> size_t {
        const ip_step *step = launch->steps[i];
        int columns = choose_columns(step);
        if (columns == 0)
            return 0;
        widths.columns[i] = static_cast<uint8_t>(columns);
        most_bytes = ip_max_size(most_bytes, shared_bytes(step, columns));
        return ip_divide_up(step->target.width, columns) * ip_divide_up(step->target.height, ROWS);
    });
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        enqueue(resize_width<CHANNELS>, {map.total(), THREADS, most_bytes}, launch->stream, launch->tasks, map, widths);
        resize_the_rest<true, CHANNELS>(launch, map);
    });
}
