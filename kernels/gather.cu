// Puts a batch's small results side by side, so that one copy brings them all to the host.
#include "common/launch.cuh"
#include "gpu/batch.h"

namespace {

constexpr int THREADS = 256;

struct Pieces {
    TileMap vectors; // a tile is one 16-byte vector here, and a thread copies one
    const uint4 *starts[IP_MAX_BATCH];
};

__global__ void __launch_bounds__(THREADS) gather_kernel(const __grid_constant__ Pieces pieces, uint4 *gathered) {
    uint32_t index = blockIdx.x * THREADS + threadIdx.x;
    if (index >= pieces.vectors.total())
        return;
    Tile vector = find_tile(pieces.vectors, index);
    gathered[index] = pieces.starts[vector.image][vector.index];
}

} // namespace

void ip_gpu_gather(ip_gpu_queue *queue, const ip_bytes *pieces, int count, uint8_t *gathered) {
    Pieces table;
    table.vectors = map_tiles(count, [&](int i) { return ip_divide_up(pieces[i].size, sizeof(uint4)); });
    for (int i = 0; i < count; i++)
        table.starts[i] = reinterpret_cast<const uint4 *>(pieces[i].data);
    enqueue(gather_kernel, {static_cast<uint32_t>(ip_divide_up(table.vectors.total(), THREADS)), THREADS},
            queue->stream, table, reinterpret_cast<uint4 *>(gathered));
}
