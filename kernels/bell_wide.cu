// Gaussians of any width. A block makes a segment of four rows, which share every load: it filters down the columns
// into shared memory, and from there along the rows.
#include "shared/stencil/bell.h"
#include "stencil/packed.cuh"

namespace {

constexpr int THREADS = 256, ROWS = 4, SAMPLES = 4; // a thread makes SAMPLES samples in each row
constexpr int SEGMENT = THREADS * SAMPLES;

// Where alpha varies, the two bytes of alpha times colour are filtered like the image itself.
enum Layer { PLAIN, PRODUCT_LOW, PRODUCT_HIGH };

template <Layer Which>
__device__ __forceinline__ uint32_t layer_of(uint32_t word, int channels) {
    if (Which == PLAIN)
        return word;
    auto product = [&](int byte) { return byte_of(word, byte) * byte_of(word, byte | (channels - 1)); };
    return pack_bytes<Which == PRODUCT_HIGH>(product(0), product(1), product(2), 0);
}

// One pixel more than the radius, because a segment may begin within the last pixel.
__host__ __device__ int margin_for(int radius, int channels) {
    return ((radius + 1) * channels + 3) / 4 * 4;
}

__host__ __device__ uint32_t segments_across(ip_shape shape) {
    return static_cast<uint32_t>(ip_row_bytes(shape) + SEGMENT - 1) / SEGMENT;
}

struct Segment {
    ip_image source;
    int left, top, radius;
    const uint32_t *weights; // by tap, with ROWS - 1 zeros after them
    uint2 *columns;          // by sample from `left`: four rows' sums of 16 bits

    // Returns the bits in which the words read differ from `expected`.
    template <Layer Which>
    __device__ __forceinline__ uint32_t filter_down(int at, uint32_t expected) const {
        uint32_t even[ROWS] = {}, odd[ROWS] = {}, recent[ROWS] = {}, differences = 0;
#pragma unroll 4
        for (int tap = 0; tap < 2 * radius + ROWS; tap++) {
            const uint8_t *row = source.pixels + ip_reflect(top - radius + tap, source.shape.height) * source.stride;
            uint32_t word = __ldg(reinterpret_cast<const uint32_t *>(row + left + at));
            differences |= word ^ expected;
            word = layer_of<Which>(word, source.shape.channels);
#pragma unroll
            for (int y = ROWS - 1; y >= 0; y--) {
                recent[y] = y > 0 ? recent[y - 1] : weights[tap];
                even[y] += recent[y] * even_bytes(word);
                odd[y] += recent[y] * odd_bytes(word);
            }
        }
#pragma unroll
        for (int byte = 0; byte < 4; byte++) {
            const uint32_t *sums = byte & 1 ? odd : even;
            uint32_t halves = byte & 2 ? 0x7632 : 0x5410;
            columns[at + byte] =
                make_uint2(__byte_perm(sums[0], sums[1], halves), __byte_perm(sums[2], sums[3], halves));
        }
        return differences;
    }

    __device__ __forceinline__ void fill_border(int first, int end) const {
        for (int at = first + static_cast<int>(threadIdx.x); at < end; at += THREADS) {
            int from = ip_border_sample(left + at, source.shape.width, source.shape.channels, IP_BORDER_REFLECT);
            columns[at] = columns[from - left];
        }
    }

    // Adds the layer's sums, and returns whether alpha varies. Every thread of the block must call it.
    template <Layer Which>
    __device__ __forceinline__ bool filter(uint32_t (&sums)[SAMPLES][ROWS]) const {
        int thread = static_cast<int>(threadIdx.x), channels = source.shape.channels, reach = radius * channels;
        int margin = margin_for(radius, channels), row_end = ip_row_bytes(source.shape) - left;
        uint32_t alpha = source.pixels[top * source.stride + left + (ip_has_alpha(channels) ? channels - 1 : 0)];
        uint32_t differences = 0;
        for (int at = ip_max(-margin, -left) + 4 * thread; at < ip_min(row_end, SEGMENT + reach); at += 4 * THREADS)
            differences |= filter_down<Which>(at, alpha * 0x01010101U);
        bool varies = __syncthreads_or((differences & ip_alpha_bits(channels)) != 0);
        fill_border(-reach, -left);
        fill_border(row_end, ip_min(row_end, SEGMENT) + reach);
        __syncthreads();

        for (int tap = 0; tap <= 2 * radius; tap++) {
#pragma unroll
            for (int sample = 0; sample < SAMPLES; sample++) {
                uint2 column = columns[sample * THREADS + thread + tap * channels - reach];
                add_weighted_halves(column.x, weights[tap], sums[sample][0], sums[sample][1]);
                add_weighted_halves(column.y, weights[tap], sums[sample][2], sums[sample][3]);
            }
        }
        __syncthreads();
        return varies;
    }
};

// Turns the plain sums into samples that are weighted by alpha.
__device__ __forceinline__ void weigh(const Segment &segment, uint32_t (&sums)[SAMPLES][ROWS]) {
    uint32_t products[SAMPLES][ROWS] = {};
    segment.filter<PRODUCT_HIGH>(products);
#pragma unroll
    for (int index = 0; index < SAMPLES * ROWS; index++)
        products[index / ROWS][index % ROWS] <<= 8;
    segment.filter<PRODUCT_LOW>(products);

    int lane = static_cast<int>(threadIdx.x % WARP), alpha_lane = lane | (segment.source.shape.channels - 1);
#pragma unroll
    for (int index = 0; index < SAMPLES * ROWS; index++) {
        uint32_t &sum = sums[index / ROWS][index % ROWS], alpha = __shfl_sync(ALL_LANES, sum, alpha_lane);
        uint32_t product = products[index / ROWS][index % ROWS];
        if (lane != alpha_lane)
            sum = ip_weighted_mean(product >> 8, product & 255, alpha, ip_bell_scaled(sum)) << 16;
    }
}

template <bool HasAlpha>
__global__ void __launch_bounds__(THREADS) bell_wide(const __grid_constant__ TileMap map, const ip_task *tasks) {
    __shared__ uint32_t weights[2 * IP_BELL_MAX_RADIUS + ROWS];
    Tile tile = find_tile(map, blockIdx.x);
    ip_task task = tasks[tile.image];
    ip_shape shape = task.source.shape;
    const auto *bell = static_cast<const ip_bell *>(task.constants);
    int thread = static_cast<int>(threadIdx.x), radius = bell->radius, amount = bell->amount;
    for (int tap = thread; tap < 2 * radius + ROWS; tap += THREADS)
        weights[tap] = tap <= 2 * radius ? bell->weights[abs(tap - radius)] : 0;
    __syncthreads();

    int left = static_cast<int>(tile.index % segments_across(shape)) * SEGMENT;
    int top = static_cast<int>(tile.index / segments_across(shape)) * ROWS;
    Segment segment = {task.source, left,    top,
                       radius,      weights, dynamic_shared<uint2>() + margin_for(radius, shape.channels)};
    uint32_t sums[SAMPLES][ROWS] = {};
    if (segment.filter<PLAIN>(sums) && HasAlpha)
        weigh(segment, sums);

    bool is_alpha = HasAlpha && (thread & (shape.channels - 1)) == shape.channels - 1;
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        const uint8_t *source = ip_row(&task.source, top + y);
        uint8_t *target = ip_row(&task.target, top + y);
#pragma unroll
        for (int sample = 0; sample < SAMPLES; sample++) {
            int at = left + sample * THREADS + thread;
            if (top + y < shape.height && at < shape.width * shape.channels)
                target[at] = ip_bell_result(ip_bell_scaled(sums[sample][y]), amount ? source[at] : 0, is_alpha, amount);
        }
    }
}

} // namespace

void ip_bell_launch_wide(const ip_launch *launch) {
    TileMap map = map_tiles(launch->count, [&](int image) {
        ip_shape shape = launch->host_tasks[image].source.shape;
        return segments_across(shape) * ip_divide_up(shape.height, ROWS);
    });
    int channels = launch->host_tasks[0].source.shape.channels;
    int margin = margin_for(ip_stencil_radius(launch->steps[0]->constants), channels);
    Grid grid = {map.total(), THREADS, (SEGMENT + 2 * margin) * sizeof(uint2)};
    enqueue(ip_has_alpha(channels) ? bell_wide<true> : bell_wide<false>, grid, launch->stream, map, launch->tasks);
}
