// Copies results into a dense tensor. Other kernels may write a row's padding, which such a tensor does not have.
#include "common/launch.cuh"
#include "gpu/tensor.h"

namespace {

constexpr int THREADS = 256, UNITS_A_THREAD = 4;
constexpr int IMAGES_A_LAUNCH = 128; // what fits among a kernel's parameters

struct Stores {
    ip_gpu_stored images[IMAGES_A_LAUNCH];
    uint32_t row_units, blocks_an_image;
    size_t units; // of an image
};

template <typename Unit>
__global__ void __launch_bounds__(THREADS) store_kernel(const __grid_constant__ Stores stores) {
    const ip_gpu_stored &image = stores.images[blockIdx.x / stores.blocks_an_image];
    size_t first = size_t{blockIdx.x % stores.blocks_an_image} * (THREADS * UNITS_A_THREAD);
    size_t first_row = first / stores.row_units;
    auto first_column = static_cast<uint32_t>(first - first_row * stores.row_units);
#pragma unroll
    for (uint32_t i = 0; i < UNITS_A_THREAD; i++) {
        uint32_t offset = i * THREADS + threadIdx.x, along = first_column + offset;
        if (first + offset >= stores.units)
            return;
        const uint8_t *row = image.pixels + (first_row + along / stores.row_units) * image.stride;
        reinterpret_cast<Unit *>(image.entry)[first + offset] =
            reinterpret_cast<const Unit *>(row)[along % stores.row_units];
    }
}

template <typename Unit>
void launch(ip_gpu_queue *queue, ip_shape shape, const ip_gpu_stored *images, int count) {
    Stores stores = {};
    stores.row_units = static_cast<uint32_t>(ip_row_bytes(shape) / sizeof(Unit));
    stores.units = ip_dense_bytes(shape) / sizeof(Unit);
    stores.blocks_an_image = static_cast<uint32_t>(ip_divide_up(stores.units, THREADS * UNITS_A_THREAD));
    for (int first = 0; first < count; first += IMAGES_A_LAUNCH) {
        int part = ip_min(count - first, IMAGES_A_LAUNCH);
        for (int i = 0; i < part; i++)
            stores.images[i] = images[first + i];
        enqueue(store_kernel<Unit>, {stores.blocks_an_image * part, THREADS}, queue->stream, stores);
    }
}

} // namespace

void ip_gpu_store(ip_gpu_queue *queue, ip_shape shape, const ip_gpu_stored *images, int count) {
    auto alignment = static_cast<uintptr_t>(ip_row_bytes(shape));
    for (int i = 0; i < count; i++)
        alignment |= reinterpret_cast<uintptr_t>(images[i].entry);
    if (alignment % sizeof(uint4) == 0)
        launch<uint4>(queue, shape, images, count);
    else if (alignment % sizeof(uint32_t) == 0)
        launch<uint32_t>(queue, shape, images, count);
    else
        launch<uint8_t>(queue, shape, images, count);
}
