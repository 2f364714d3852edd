// From planes to pixels, with libwebp's smooth upsampling and its conversion. A thread makes four pixels of a row.
#include "webp/decode/job.cuh"

namespace webp_decode {
namespace {

constexpr int THREADS = 256, PIXELS = 4, CHANNELS = 3;

__host__ __device__ inline uint32_t runs_across(const Job &job) {
    return (job.frame.width + PIXELS - 1) / PIXELS;
}

// In each direction a pixel takes three parts of the nearer sample and one of the further. The last real one repeats.
__device__ __forceinline__ void upsample(const Job &job, Plane plane, int x, int y, int *values) {
    int last_column = (job.frame.width - 1) / 2, last_row = (job.frame.height - 1) / 2, sums[PIXELS / 2 + 2];
    const uint8_t *nearer = plane.samples + size_t{plane.stride} * (y / 2);
    const uint8_t *further = plane.samples + size_t{plane.stride} * ip_clamp(y / 2 + (y % 2 ? 1 : -1), 0, last_row);
#pragma unroll
    for (int i = 0; i < PIXELS / 2 + 2; i++) {
        int column = ip_clamp(x / 2 + i - 1, 0, last_column);
        sums[i] = 3 * nearer[column] + further[column];
    }
#pragma unroll
    for (int i = 0; i < PIXELS; i++)
        values[i] = (3 * sums[1 + i / 2] + sums[i / 2 + i % 2 * 2] + 8) >> 4;
}

__global__ void __launch_bounds__(THREADS) color_webp_pixels(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    uint32_t run = tile.index * THREADS + threadIdx.x;
    int x = static_cast<int>(run % runs_across(job)) * PIXELS, y = static_cast<int>(run / runs_across(job));
    if (y >= job.frame.height)
        return;
    int blue[PIXELS], red[PIXELS];
    upsample(job, job.planes[1], x, y, blue);
    upsample(job, job.planes[2], x, y, red);
    uint32_t lumas = *reinterpret_cast<const uint32_t *>(job.planes[0].samples + size_t{job.planes[0].stride} * y + x);
    uint32_t words[CHANNELS] = {};
#pragma unroll
    for (int i = 0; i < PIXELS; i++) {
        int luma = static_cast<int>(lumas >> 8 * i & 255) * 19077 >> 8;
        int pixel[CHANNELS] = {luma + (red[i] * 26149 >> 8) - 14234,
                               luma - (blue[i] * 6419 >> 8) - (red[i] * 13320 >> 8) + 8708,
                               luma + (blue[i] * 33050 >> 8) - 17685};
#pragma unroll
        for (int byte = i * CHANNELS; byte < (i + 1) * CHANNELS; byte++)
            words[byte / 4] |= static_cast<uint32_t>(clip_byte(pixel[byte % CHANNELS] >> 6)) << 8 * (byte % 4);
    }
    auto *target = reinterpret_cast<uint32_t *>(ip_row(&job.target, y)) + x / PIXELS * CHANNELS;
#pragma unroll
    for (int i = 0; i < CHANNELS; i++)
        if (x * CHANNELS + 4 * i < job.frame.width * CHANNELS)
            target[i] = words[i];
}

} // namespace

void enqueue_colors(const Job *jobs, const Job *staged, int count, void *stream) {
    TileMap map = map_tiles(
        count, [&](int i) { return ip_divide_up(size_t{runs_across(staged[i])} * staged[i].frame.height, THREADS); });
    enqueue(color_webp_pixels, {map.total(), THREADS}, stream, jobs, map);
}

} // namespace webp_decode
