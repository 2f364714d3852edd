// A block sums a few rows down the columns into shared memory, as far to each side as its windows reach, and then
// along those rows. So the floats between the two passes never leave the multiprocessor.
#include "common/weighted_16.cuh"
#include "gaussian/gaussian_16.h"

namespace {

constexpr int THREADS = 256, ROWS = 4;

// With a small radius, a tile and its margins then have as many octets as a multiple of the threads, or just fewer.
template <int Channels>
constexpr int TILE_WIDTH = Channels == 1   ? 992
                           : Channels == 2 ? 480
                           : Channels == 3 ? 320
                                           : 224;

// In pixels. It keeps a line's start aligned.
__host__ __device__ int margin_of(int radius) {
    return (radius + OCTET - 1) / OCTET * OCTET;
}

template <int Channels>
__host__ __device__ int line_length(int radius) {
    return (TILE_WIDTH<Channels> + 2 * margin_of(radius)) * Channels;
}

template <int Channels>
__device__ __forceinline__ FloatOctet sum_down(const ip_image &source, const ip_gaussian_16 *bell, int radius, int y,
                                               int first_sample) {
    FloatOctet sums = {};
    for (int distance = radius; distance > 0; distance--) {
        LevelOctet before(source, ip_reflect(y - distance, source.shape.height), first_sample);
        LevelOctet after(source, ip_reflect(y + distance, source.shape.height), first_sample);
        float weight = __ldg(bell->weights + distance);
#pragma unroll
        for (int i = 0; i < OCTET; i++)
            sums.values[i] +=
                weight * (ip_has_alpha(Channels) ? before.weighed<Channels>(i) + after.weighed<Channels>(i)
                                                 : static_cast<float>(before.level(i) + after.level(i)));
    }
    LevelOctet centre(source, y, first_sample);
#pragma unroll
    for (int i = 0; i < OCTET; i++)
        sums.values[i] += __ldg(bell->weights) * centre.weighed<Channels>(i);
    return sums;
}

template <int Channels>
__global__ void __launch_bounds__(THREADS)
    gaussian_16(const ip_task *__restrict__ tasks, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task task = tasks[tile.image];
    const auto *bell = static_cast<const ip_gaussian_16 *>(task.constants);
    const int radius = bell->radius, width = task.source.shape.width, pitch = line_length<Channels>(radius);
    uint32_t across = (width + TILE_WIDTH<Channels> - 1U) / TILE_WIDTH<Channels>;
    int left = static_cast<int>(tile.index % across) * TILE_WIDTH<Channels>,
        right = min(left + TILE_WIDTH<Channels>, width);
    int top = static_cast<int>(tile.index / across) * ROWS, last_row = task.source.shape.height - 1;

    // Every reflected column lies among these. Rows below the image repeat its last one, and are not stored.
    int start = max(left - margin_of(radius), 0);
    int octets = ((min(right + radius, width) - start) * Channels + OCTET - 1) / OCTET;
    float *lines = dynamic_shared<float>();
    for (int i = static_cast<int>(threadIdx.x); i < ROWS * octets; i += THREADS) {
        int row = i / octets, at = i % octets * OCTET;
        *reinterpret_cast<FloatOctet *>(lines + row * pitch + at) =
            sum_down<Channels>(task.source, bell, radius, min(top + row, last_row), start * Channels + at);
    }
    __syncthreads();

    for (int x = left + static_cast<int>(threadIdx.x); x < right; x += THREADS) {
        float sums[ROWS][Channels] = {};
        for (int distance = radius; distance > 0; distance--) {
            const float *before = lines + (ip_reflect(x - distance, width) - start) * Channels;
            const float *after = lines + (ip_reflect(x + distance, width) - start) * Channels;
            float weight = __ldg(bell->weights + distance);
#pragma unroll
            for (int i = 0; i < ROWS * Channels; i++) {
                int at = i / Channels * pitch + i % Channels;
                sums[i / Channels][i % Channels] += weight * (before[at] + after[at]);
            }
        }
#pragma unroll
        for (int row = 0; row < ROWS; row++) {
#pragma unroll
            for (int c = 0; c < Channels; c++)
                sums[row][c] += __ldg(bell->weights) * lines[row * pitch + (x - start) * Channels + c];
            if (top + row <= last_row)
                ip_store_weighted(ip_pixel_16(&task.target, x, top + row, Channels), sums[row], Channels);
        }
    }
}

} // namespace

void ip_gaussian_16_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        TileMap map = map_tiles(launch->count, [&](int i) {
            ip_shape shape = launch->steps[i]->target;
            return ip_divide_up(shape.width, TILE_WIDTH<CHANNELS>) * ip_divide_up(shape.height, ROWS);
        });
        size_t shared_bytes =
            sizeof(float) * ROWS * line_length<CHANNELS>(ip_stencil_radius(launch->steps[0]->constants));
        enqueue(gaussian_16<CHANNELS>, {map.total(), THREADS, shared_bytes}, launch->stream, launch->tasks, map);
    });
}
