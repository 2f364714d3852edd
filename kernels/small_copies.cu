// Copies between two kernels of a stream. A copy engine would stand still until the kernel before is done, and hold up
// the other streams' files behind it, so these are kernels too.
#include "common/launch.cuh"
#include "gpu/queue.h"

namespace {

constexpr uint32_t THREADS = 256, MOST_BLOCKS = 64;

// Without a source it writes zeros.
__global__ void __launch_bounds__(THREADS) copy_vectors(uint4 *target, const uint4 *source, size_t count) {
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < count; i += size_t{gridDim.x} * THREADS)
        target[i] = source ? source[i] : make_uint4(0, 0, 0, 0);
}

void enqueue_copy(const ip_gpu_queue *queue, void *target, const void *source, size_t size) {
    size_t count = ip_divide_up(size, sizeof(uint4));
    auto blocks = static_cast<uint32_t>(ip_min_size(ip_divide_up(count, THREADS), MOST_BLOCKS));
    if (!queue->first_failure)
        enqueue(copy_vectors, {blocks, THREADS}, queue->stream, static_cast<uint4 *>(target),
                static_cast<const uint4 *>(source), count);
}

uint8_t *seen_from_device(const ip_gpu_queue *queue, const void *pinned) {
    return queue->pinned_memory.mapped + (static_cast<const uint8_t *>(pinned) - queue->pinned_memory.base);
}

} // namespace

void ip_gpu_send(ip_gpu_queue *queue, void *device, const void *pinned, size_t size) {
    enqueue_copy(queue, device, seen_from_device(queue, pinned), size);
}

void ip_gpu_fetch(ip_gpu_queue *queue, void *pinned, const void *device, size_t size) {
    enqueue_copy(queue, seen_from_device(queue, pinned), device, size);
}

void ip_gpu_clear(ip_gpu_queue *queue, void *device, size_t size) {
    enqueue_copy(queue, device, nullptr, size);
}
