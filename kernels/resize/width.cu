// The pass along the rows, as a matrix product on the tensor cores: rows of samples times a banded matrix of weights,
// once for each of the weights' three digits. A block keeps the weights of its columns in shared memory and walks down
// the image a band of rows at a time, which it holds there too, with the channels separated.
#include "common/dot.cuh"
#include "common/matrix.cuh"
#include "common/packed.cuh"
#include "common/separate.cuh"
#include "resize/gather.cuh"
#include "resize/translucent.cuh"

#include <initializer_list>
#include <type_traits>

namespace {

constexpr int WARPS = 4, THREADS = WARPS * WARP;
constexpr int MATRIX_ROWS = 16, MATRIX_COLUMNS = 8, MATRIX_TAPS = 32, LANE_TAPS = sizeof(uint2);
constexpr int ROW_THREADS = THREADS / MATRIX_ROWS; // share a row while loading and storing
constexpr int MOST_COLUMNS = 128, MOST_BANDS = 8;
constexpr size_t GOOD_SHARED_BYTES = 40 << 10, MOST_SHARED_BYTES = 63 << 10;

// With few channels a band has several matrices of rows, one below the other, which use the same weights.
__host__ __device__ constexpr int parts_of_band(int channels) {
    return IP_MAX_CHANNELS / channels;
}

// A tile in shared memory: a plane of samples for each part and channel, then the weights, then the results.
struct TileLayout {
    uint8_t columns; // a multiple of MATRIX_COLUMNS
    uint8_t steps;   // of MATRIX_TAPS, which cover the taps of one matrix's columns
    uint16_t pitch;  // of the samples

    __host__ __device__ int sample_bytes(int channels) const {
        return parts_of_band(channels) * channels * MATRIX_ROWS * pitch;
    }

    __host__ __device__ int weight_bytes() const {
        return columns * steps * MATRIX_TAPS * IP_WEIGHT_DIGITS;
    }

    // An odd number of vectors spreads the rows over the banks.
    __host__ __device__ int result_pitch(int channels) const {
        return (columns * channels + VECTOR - 1) / VECTOR * VECTOR | VECTOR;
    }

    size_t bytes(int channels) const {
        return sample_bytes(channels) + weight_bytes() + parts_of_band(channels) * MATRIX_ROWS * result_pitch(channels);
    }
};

struct TileLayouts {
    TileLayout of[IP_MAX_BATCH];
};

template <int Channels>
struct Block {
    static constexpr int PARTS = parts_of_band(Channels), ROWS = PARTS * MATRIX_ROWS, PLANES = PARTS * Channels;

    TileLayout layout;
    const ip_resize_pass *pass;
    int left, columns; // in the target
    int start, length; // the source pixels in the planes
    int most_taps;
    uint8_t *samples, *results;
    uint2 *weights; // by matrix, step, digit and lane
    int *matrix_starts;

    __device__ __forceinline__ Block(const ip_task &task, TileLayout tile_layout, int first_column)
        : layout(tile_layout), pass(static_cast<const ip_resize_pass *>(task.constants)), left(first_column) {
        __shared__ int starts[MOST_COLUMNS / MATRIX_COLUMNS];
        columns = min(static_cast<int>(layout.columns), task.target.shape.width - left);
        const ip_taps *last = ip_taps_at(pass, left + columns - 1);
        start = ip_taps_at(pass, left)->first & -VECTOR;
        length = last->first + last->count - start;
        most_taps = pass->most_taps;
        samples = dynamic_shared<uint8_t>();
        weights = reinterpret_cast<uint2 *>(samples + layout.sample_bytes(Channels));
        results = samples + layout.sample_bytes(Channels) + layout.weight_bytes();
        matrix_starts = starts;
    }

    __device__ __forceinline__ void load_weights(int matrix, int lane) const {
        const ip_taps *taps = ip_taps_at(pass, left + min(matrix * MATRIX_COLUMNS + lane / 4, columns - 1));
        const ip_taps span = *taps;
        int first = __shfl_sync(ALL_LANES, span.first, 0) & -LANE_TAPS;
        if (lane == 0)
            matrix_starts[matrix] = first - start;
        const auto *words = reinterpret_cast<const uint32_t *>(ip_weight_groups(taps));
        auto word = [&](int group, int digit) {
            return group >= 0 && group < ip_group_count(&span) ? __ldg(words + group * IP_WEIGHT_DIGITS + digit) : 0;
        };
        uint2 *next = weights + matrix * layout.steps * IP_WEIGHT_DIGITS * WARP + lane;
        int group = (first + lane % 4 * LANE_TAPS - (span.first - span.lead)) / IP_GROUP_TAPS;
#pragma unroll 2
        for (int step = 0; step < layout.steps; step++, group += MATRIX_TAPS / IP_GROUP_TAPS)
#pragma unroll
            for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++, next += WARP)
                *next = make_uint2(word(group, digit), word(group + 1, digit));
    }

    // Returns the bits in which the alphas of these sixteen pixels differ from `alpha`.
    __device__ __forceinline__ uint32_t separate(const Packed<Channels> &pixels, int part, int x,
                                                 uint32_t alpha) const {
        uint32_t words[4][Channels], changes = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            separate_channels<Channels>(pixels.words + i * Channels, words[i]);
            changes |= (words[i][Channels - 1] ^ alpha * 0x01010101) &
                       __funnelshift_lc(~0U, 0, 8 * max(length - x - 4 * i, 0));
        }
        uint8_t *first = samples + (part * Channels * MATRIX_ROWS + threadIdx.x / ROW_THREADS) * layout.pitch + x;
#pragma unroll
        for (int c = 0; c < Channels; c++)
            *reinterpret_cast<uint4 *>(first + c * MATRIX_ROWS * layout.pitch) =
                make_uint4(words[0][c], words[1][c], words[2][c], words[3][c]);
        return changes;
    }

    // Returns whether alpha changes along this thread's rows.
    __device__ __forceinline__ bool load_band(const ip_image &source, int top, int last_row) const {
        constexpr int IN_FLIGHT = 3, STRIDE = ROW_THREADS * VECTOR;
        const uint8_t *rows[PARTS];
        uint32_t alphas[PARTS], changes = 0;
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            int y = top + part * MATRIX_ROWS + static_cast<int>(threadIdx.x / ROW_THREADS);
            rows[part] = ip_row(&source, min(y, last_row)) + start * Channels;
            alphas[part] = ip_has_alpha(Channels) ? __ldg(rows[part] + Channels - 1) : 0;
        }
        for (int x = threadIdx.x % ROW_THREADS * VECTOR; x < length; x += IN_FLIGHT * STRIDE) {
            Packed<Channels> pixels[IN_FLIGHT * PARTS] = {};
#pragma unroll
            for (int i = 0; i < IN_FLIGHT * PARTS; i++)
                if (x + i / PARTS * STRIDE < length)
                    pixels[i] = load_packed<Channels>(rows[i % PARTS] + (x + i / PARTS * STRIDE) * Channels);
#pragma unroll
            for (int i = 0; i < IN_FLIGHT * PARTS; i++)
                if (x + i / PARTS * STRIDE < length)
                    changes |= separate(pixels[i], i % PARTS, x + i / PARTS * STRIDE, alphas[i % PARTS]);
        }
        return changes != 0;
    }

    struct Rows {
        uint2 upper, lower;
    };

    // Calls `body(weights, rows_of)` for each step of a matrix, where `rows_of(plane)` gives the lane's samples. The
    // last step may read past the end of a row, into bytes that have no weight.
    template <typename Body>
    __device__ __forceinline__ void for_each_step(int matrix, int lane, Body body) const {
        const uint2 *digits = weights + matrix * layout.steps * IP_WEIGHT_DIGITS * WARP + lane;
        const uint8_t *taps = samples + lane / 4 * layout.pitch + matrix_starts[matrix] + lane % 4 * LANE_TAPS;
#pragma unroll 1
        for (int step = 0; step < layout.steps; step++, digits += IP_WEIGHT_DIGITS * WARP, taps += MATRIX_TAPS) {
            const uint2 columns_of[] = {digits[0], digits[WARP], digits[2 * WARP]};
            body(columns_of, [&](int plane) {
                return Rows{*reinterpret_cast<const uint2 *>(taps + plane * MATRIX_ROWS * layout.pitch),
                            *reinterpret_cast<const uint2 *>(taps + (plane * MATRIX_ROWS + 8) * layout.pitch)};
            });
        }
    }

    static __device__ __forceinline__ int whole_sum(const int (&digits)[IP_WEIGHT_DIGITS][4], int place) {
        auto digit = [&](int which) { return static_cast<uint32_t>(digits[which][place]); };
        return static_cast<int>((digit(2) * 256 + digit(1)) * 256 + digit(0));
    }

    __device__ __forceinline__ void multiply(int matrix, int lane, bool alpha_changes) const {
        int sums[PLANES][IP_WEIGHT_DIGITS][4];
#pragma unroll
        for (int i = 0; i < PLANES * IP_WEIGHT_DIGITS * 4; i++)
            sums[i / 4 / IP_WEIGHT_DIGITS][i / 4 % IP_WEIGHT_DIGITS][i % 4] =
                i / 4 % IP_WEIGHT_DIGITS ? 0 : IP_WEIGHT_HALF;
        for_each_step(matrix, lane, [&](const uint2 *columns_of, auto rows_of) {
#pragma unroll
            for (int plane = 0; plane < PLANES; plane++) {
                Rows rows = rows_of(plane);
#pragma unroll
                for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
                    add_byte_products(sums[plane][digit], rows.upper, rows.lower, columns_of[digit]);
            }
        });
        keep_results(sums, matrix, lane);
        if constexpr (Channels % 2 == 0) {
            if (!alpha_changes)
                return;
            int alpha_sums[PARTS][4];
#pragma unroll
            for (int i = 0; i < PARTS * 4; i++)
                alpha_sums[i / 4][i % 4] = whole_sum(sums[i / 4 * Channels + Channels - 1], i % 4) - IP_WEIGHT_HALF;
            __syncwarp();
#pragma unroll
            for (int part = 0; part < PARTS; part++)
                weigh_by_alpha(matrix, lane, part, alpha_sums[part]);
        }
    }

    // A lane has two neighbouring pixels in each of two rows.
    __device__ __forceinline__ void keep_results(const int (&sums)[PLANES][IP_WEIGHT_DIGITS][4], int matrix,
                                                 int lane) const {
        int pitch = layout.result_pitch(Channels);
        uint8_t *first = results + lane / 4 * pitch + (matrix * MATRIX_COLUMNS + lane % 4 * 2) * Channels;
#pragma unroll
        for (int i = 0; i < PLANES; i++) {
            int part = i / Channels, byte = i % Channels * 2;
            auto level = [&](int row, int at) {
                return whole_sum(sums[part * Channels + at % Channels], 2 * row + at / Channels) >> IP_WEIGHT_BITS;
            };
            uint32_t word = pack_clipped(level(0, byte), level(0, byte + 1), level(1, byte), level(1, byte + 1));
            *reinterpret_cast<uint16_t *>(first + part * MATRIX_ROWS * pitch + byte) = static_cast<uint16_t>(word);
            *reinterpret_cast<uint16_t *>(first + (part * MATRIX_ROWS + 8) * pitch + byte) = word >> 16;
        }
    }

    __device__ __forceinline__ bool has_one_alpha(int part, int row, int column) const {
        const ip_taps *taps = ip_taps_at(pass, left + min(column, columns - 1));
        const uint8_t *alphas = samples + ((part * Channels + Channels - 1) * MATRIX_ROWS + row) * layout.pitch;
        return all_equal(alphas + taps->first - start, taps->count);
    }

    // Corrects the colours of the lane's results.
    __device__ __forceinline__ void weigh_by_alpha(int matrix, int lane, int part, const int (&alpha_sums)[4]) const {
        using Pixel = std::conditional_t<Channels == 4, uint32_t, uint16_t>;
        constexpr int COLORS = Channels - 1;
        ColorSums sums[COLORS];
        for_each_step(matrix, lane, [&](const uint2 *columns_of, auto rows_of) {
            Rows alphas = rows_of(part * Channels + COLORS);
#pragma unroll
            for (int c = 0; c < COLORS; c++) {
                Rows colors = rows_of(part * Channels + c);
                sums[c].add({colors.upper, alphas.upper}, {colors.lower, alphas.lower}, columns_of);
            }
        });
#pragma unroll
        for (int place = 0; place < 4; place++) {
            int row = lane / 4 + place / 2 * 8, column = matrix * MATRIX_COLUMNS + lane % 4 * 2 + place % 2;
            uint8_t *result_row = results + (part * MATRIX_ROWS + row) * layout.result_pitch(Channels);
            Pixel &pixel = reinterpret_cast<Pixel *>(result_row)[column];
            uint32_t plain = pixel, weighted = plain >> 8 * COLORS;
#pragma unroll
            for (int c = COLORS - 1; c >= 0; c--)
                weighted = weighted * 256 + ip_weighted_quotient(sums[c].at(place), alpha_sums[place]);
            if (alpha_sums[place] > 0 && weighted != plain &&
                !(may_have_one_alpha(alpha_sums[place], most_taps) && has_one_alpha(part, row, column)))
                pixel = static_cast<Pixel>(weighted);
        }
    }

    __device__ __forceinline__ void store_band(const ip_image &target, int top) const {
        for (int y = threadIdx.x / ROW_THREADS; y < min(ROWS, target.shape.height - top); y += MATRIX_ROWS) {
            auto *to = reinterpret_cast<uint2 *>(ip_row(&target, top + y) + left * Channels);
            const auto *from = reinterpret_cast<const uint2 *>(results + y * layout.result_pitch(Channels));
            for (int i = threadIdx.x % ROW_THREADS; i * static_cast<int>(sizeof(uint2)) < columns * Channels;
                 i += ROW_THREADS)
                to[i] = from[i];
        }
    }
};

template <int Channels>
__global__ void __launch_bounds__(THREADS, 5)
    resize_width(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map,
                 const __grid_constant__ TileLayouts layouts, int tile_rows) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const ip_image source = task.source, target = task.target;
    TileLayout layout = layouts.of[tile.image];
    uint32_t tiles_across = (target.shape.width + layout.columns - 1U) / layout.columns;
    const Block<Channels> block(task, layout, tile.index % tiles_across * layout.columns);
    int lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    int matrices = (block.columns + MATRIX_COLUMNS - 1) / MATRIX_COLUMNS;
    for (int matrix = warp; matrix < matrices; matrix += WARPS)
        block.load_weights(matrix, lane);

    int first = tile.index / tiles_across * tile_rows, end = min(first + tile_rows, target.shape.height);
    int across = block.pass->across, last_row = across + end - 1;
    for (int top = first; top < end; top += block.ROWS) {
        bool alpha_changes = block.load_band(source, across + top, last_row);
        alpha_changes = __syncthreads_or(ip_has_alpha(Channels) && alpha_changes);
        for (int matrix = warp; matrix < matrices; matrix += WARPS)
            block.multiply(matrix, lane, alpha_changes);
        __syncthreads();
        block.store_band(target, top);
    }
}

// An upper bound on the source pixels under some columns, from the multiple of `alignment` before the first.
size_t pixels_under(const ip_step *step, int columns, int alignment) {
    const auto *pass = static_cast<const ip_resize_pass *>(step->constants);
    size_t pixels = static_cast<size_t>((columns - 1.0) * pass->scale) + 1 + pass->most_taps + alignment;
    return ip_min_size(pixels, step->source.width);
}

// No columns when the taps of even one matrix are too many for shared memory.
TileLayout choose_layout(const ip_step *step) {
    size_t steps = ip_divide_up(pixels_under(step, MATRIX_COLUMNS, LANE_TAPS), MATRIX_TAPS);
    if (steps > UINT8_MAX)
        return {};
    // Whole rounds of the warps, and then whatever fits.
    for (int columns : {MOST_COLUMNS, 96, 64, 32, 16, MATRIX_COLUMNS}) {
        // An odd multiple of 32 bytes puts the four rows that are read together in different banks.
        size_t pitch = ip_round_up(pixels_under(step, columns, VECTOR), MATRIX_TAPS) | MATRIX_TAPS;
        TileLayout layout = {static_cast<uint8_t>(columns), static_cast<uint8_t>(steps), static_cast<uint16_t>(pitch)};
        if (pitch <= UINT16_MAX &&
            layout.bytes(step->source.channels) <= (columns > MATRIX_COLUMNS ? GOOD_SHARED_BYTES : MOST_SHARED_BYTES))
            return layout;
    }
    return {};
}

} // namespace

void ip_resize_width_launch(const ip_launch *launch) {
    int channels = launch->steps[0]->source.channels, band_rows = parts_of_band(channels) * MATRIX_ROWS;
    TileLayouts layouts = {};
    size_t most_bytes = 0, bands = 0;
    auto tiles_of = [&](int i, size_t rows) {
        ip_shape shape = launch->steps[i]->target;
        return layouts.of[i].columns
                   ? ip_divide_up(shape.width, layouts.of[i].columns) * ip_divide_up(shape.height, rows)
                   : 0;
    };
    for (int i = 0; i < launch->count; i++) {
        layouts.of[i] = choose_layout(launch->steps[i]);
        most_bytes = ip_max_size(most_bytes, layouts.of[i].bytes(channels));
        bands += tiles_of(i, band_rows);
    }
    // Tall tiles load their weights less often, but there must be enough of them to fill the GPU.
    int tile_rows =
        band_rows *
        static_cast<int>(ip_min_size(1 + bands / (16 * static_cast<size_t>(launch->multiprocessors)), MOST_BANDS));
    TileMap map = map_tiles(launch->count, [&](int i) { return tiles_of(i, tile_rows); });
    with_channels(channels, [&](auto constant) {
        constexpr int CHANNELS = decltype(constant)::value;
        enqueue(resize_width<CHANNELS>, {map.total(), THREADS, most_bytes}, launch->stream, launch->tasks, map, layouts,
                tile_rows);
        resize_the_rest<true, CHANNELS>(launch, map);
    });
}
