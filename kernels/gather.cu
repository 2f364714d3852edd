// Writes a batch's small results side by side into pinned memory. It finds their sizes on the device, so it can follow
// the encoders at once, and no copy has to wait for a kernel.
#include "gpu/gather.h"

#include "common/scan.cuh"

namespace {

constexpr int THREADS = IP_MAX_BATCH;
constexpr uint32_t BLOCKS_A_PIECE = 4;

__global__ void __launch_bounds__(THREADS) gather_kernel(const __grid_constant__ ip_gpu_pieces pieces,
                                                         const ip_gpu_outcome *outcomes, uint4 *target, size_t room) {
    __shared__ uint64_t first;
    int piece = static_cast<int>(blockIdx.x / BLOCKS_A_PIECE), thread = static_cast<int>(threadIdx.x);
    BlockSum<uint64_t> sum = block_exclusive_sum<THREADS, uint64_t>(
        thread < pieces.count ? ip_gpu_piece_room(&pieces, thread, outcomes) : 0);
    if (!ip_gpu_are_gathered(pieces.count, sum.total, room))
        return;
    if (thread == piece)
        first = sum.before / sizeof(uint4);
    __syncthreads();
    const auto *source = reinterpret_cast<const uint4 *>(pieces.starts[piece]);
    size_t vectors = ip_gpu_piece_room(&pieces, piece, outcomes) / sizeof(uint4);
    for (size_t i = blockIdx.x % BLOCKS_A_PIECE * THREADS + thread; i < vectors; i += size_t{BLOCKS_A_PIECE} * THREADS)
        target[first + i] = source[i];
}

} // namespace

void ip_gpu_gather(ip_gpu_queue *queue, const ip_gpu_pieces *pieces, const ip_gpu_outcome *outcomes,
                   const ip_gpu_region *pinned) {
    enqueue(gather_kernel, {pieces->count * BLOCKS_A_PIECE, THREADS}, queue->stream, *pieces, outcomes,
            reinterpret_cast<uint4 *>(pinned->mapped + pinned->used), pinned->capacity - pinned->used);
}
