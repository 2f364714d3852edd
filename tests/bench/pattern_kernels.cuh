// The halves of bench_patterns that imgpipe does not ship. Each kernel is launched with a thread for every place (x, y)
// of a rectangle that its comment names, and neighbouring threads differ in x.
#pragma once

#include "common/packed.cuh"
#include "common/scan.cuh"
#include "gray/gray.h"
#include "histogram/histogram.h"

constexpr int ROW_THREADS = 256;

struct Place {
    int x, y;
};

__device__ inline Place own_place() {
    return {static_cast<int>(blockIdx.x * ROW_THREADS + threadIdx.x), static_cast<int>(blockIdx.y)};
}

// Over the pixels.
__global__ void gray_by_bytes(ip_image source, ip_image target) {
    auto [x, y] = own_place();
    const uint8_t *pixel = ip_row(&source, y) + 3 * x;
    ip_row(&target, y)[x] = ip_gray_of(pixel[0], pixel[1], pixel[2]);
}

// Over the source's pixels. A warp reads 32 neighbouring bytes, and writes to 32 rows.
__global__ void transpose_without_tiles(ip_image source, ip_image target) {
    auto [x, y] = own_place();
    ip_row(&target, x)[y] = ip_row(&source, y)[x];
}

// Over the pixels.
__global__ void count_in_global_memory(ip_image source, unsigned long long *counts) {
    auto [x, y] = own_place();
    atomicAdd(&counts[ip_row(&source, y)[x]], 1ULL);
}

// Over the pixels and their reflected border. Each adds itself to the sum of every box that holds it.
template <int Radius>
__global__ void scatter_into_boxes(ip_image source, uint32_t *sums) {
    int x = own_place().x - Radius, y = own_place().y - Radius;
    int width = source.shape.width, height = source.shape.height;
    uint32_t sample = ip_row(&source, ip_reflect(y, height))[ip_reflect(x, width)];
    for (int box_y = max(y - Radius, 0); box_y <= min(y + Radius, height - 1); box_y++)
        for (int box_x = max(x - Radius, 0); box_x <= min(x + Radius, width - 1); box_x++)
            atomicAdd(&sums[static_cast<size_t>(box_y) * width + box_x], sample);
}

template <int Radius>
__device__ inline uint8_t mean_of_box(uint32_t sum) {
    constexpr uint32_t AREA = (2 * Radius + 1) * (2 * Radius + 1);
    return (sum + AREA / 2) / AREA;
}

// Over the pixels.
template <int Radius>
__global__ void divide_boxes(const uint32_t *sums, ip_image target) {
    auto [x, y] = own_place();
    ip_row(&target, y)[x] = mean_of_box<Radius>(sums[static_cast<size_t>(y) * target.shape.width + x]);
}

// Over the pixels. Each reads its whole box from global memory.
template <int Radius>
__global__ void gather_without_tiles(ip_image source, ip_image target) {
    auto [x, y] = own_place();
    int width = source.shape.width, height = source.shape.height;
    bool inside = x >= Radius && x < width - Radius && y >= Radius && y < height - Radius;
    auto sum_box = [&, x = x, y = y](auto index) {
        uint32_t sum = 0;
        for (int down = -Radius; down <= Radius; down++)
            for (int aside = -Radius; aside <= Radius; aside++)
                sum += ip_row(&source, index(y + down, height))[index(x + aside, width)];
        return sum;
    };
    uint32_t sum = inside ? sum_box([](int index, int) { return index; })
                          : sum_box([](int index, int size) { return ip_reflect(index, size); });
    ip_row(&target, y)[x] = mean_of_box<Radius>(sum);
}

// Over the target's samples.
__global__ void planar_by_bytes(ip_image source, ip_image target) {
    auto [x, row] = own_place();
    ip_row(&target, row)[x] = ip_row(&source, row % source.shape.height)[3 * x + row / source.shape.height];
}

constexpr int SUMMED_ROWS = 32;

// Over blocks of 16 × SUMMED_ROWS pixels. Sums the first channel of an image with `Channels` samples a pixel; the
// loads are 16 bytes wide whichever that is.
template <int Channels>
__global__ void sum_first_channel(ip_image source, unsigned long long *total) {
    auto [column, band] = own_place();
    uint32_t sum = 0;
#pragma unroll 4
    for (int y = band * SUMMED_ROWS; y < (band + 1) * SUMMED_ROWS; y++) {
        auto pixels = load_packed<Channels>(ip_row(&source, y) + column * Channels * VECTOR);
#pragma unroll
        for (int pixel = 0; pixel < VECTOR; pixel++)
            sum += pixels.byte(pixel * Channels);
    }
    sum = warp_sum(sum);
    if (threadIdx.x % WARP == 0)
        atomicAdd(total, sum);
}

// Over the pixels, by sixteen. Even rows get a gamma curve and odd rows a contrast curve. Two rows' threads take turns
// in runs of `Run`: at 16 every warp holds both branches, at 32 none does. Accesses coalesce either way.
template <int Run>
__global__ void curve_by_row(ip_image source, ip_image target) {
    auto [x, y] = own_place();
    int thread = y % 2 * static_cast<int>(gridDim.x) * ROW_THREADS + x;
    int row = y - y % 2 + thread / Run % 2, column = thread / (2 * Run) * Run + thread % Run;
    auto samples = load_packed<1>(ip_row(&source, row) + column * VECTOR);
    auto through = [&](auto curve) {
        return pack_each<1>([&](int i) { return __float2uint_rn(255 * curve(samples.byte(i) * (1 / 255.F))); });
    };
    if (row % 2 == 0)
        samples = through([](float level) { return powf(level, 1 / 2.2F); });
    else
        samples = through([](float level) { return 0.5F - sinf(asinf(1 - 2 * level) / 3); });
    reinterpret_cast<uint4 *>(ip_row(&target, row))[column] = samples.vector(0);
}
