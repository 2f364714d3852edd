// Writes a batch's small results side by side into pinned memory. It finds their sizes on the device, so it can follow
// the encoders at once, and no copy has to wait for a kernel.
#include "gpu/gather.h"

#include "common/scan.cuh"

namespace {

constexpr int THREADS = IP_MAX_BATCH;

// One block. More would finish sooner, but many streams together are slower with them.
__global__ void __launch_bounds__(THREADS) gather_kernel(const __grid_constant__ ip_gpu_pieces pieces,
                                                         const ip_gpu_outcome *outcomes, uint4 *target, size_t room) {
    __shared__ size_t bounds[THREADS + 1]; // of the pieces in the target, in vectors
    int thread = static_cast<int>(threadIdx.x);
    size_t own = thread < pieces.count ? ip_gpu_piece_room(&pieces, thread, outcomes) : 0;
    BlockSum<uint64_t> sum = block_exclusive_sum<THREADS, uint64_t>(own);
    if (!ip_gpu_are_gathered(pieces.count, sum.total, room))
        return;
    bounds[thread + 1] = (sum.before + own) / sizeof(uint4);
    if (thread == 0)
        bounds[0] = 0;
    __syncthreads();
    int piece = 0;
    for (size_t i = threadIdx.x; i < bounds[THREADS]; i += THREADS) {
        while (i >= bounds[piece + 1])
            piece++;
        target[i] = reinterpret_cast<const uint4 *>(pieces.starts[piece])[i - bounds[piece]];
    }
}

} // namespace

void ip_gpu_gather(ip_gpu_queue *queue, const ip_gpu_pieces *pieces, const ip_gpu_outcome *outcomes,
                   const ip_gpu_region *pinned) {
    enqueue(gather_kernel, {1, THREADS}, queue->stream, *pieces, outcomes,
            reinterpret_cast<uint4 *>(pinned->mapped + pinned->used), pinned->capacity - pinned->used);
}
