#include "gpu/tensor.h"

#include "gpu/devices.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>

// Follows the last write from one lane.
typedef struct fence {
    const ip_gpu_queue *queue;
    cudaEvent_t written;
    struct fence *next;
} fence;

struct ip_gpu_tensor {
    uint8_t *memory;
    ip_shape entry;
    cudaEvent_t free_to_write;
    pthread_mutex_t lock;
    fence *fences;
    bool handed_back;
};

static bool check(cudaError_t status, ip_error *error) {
    cudaGetLastError(); // the owner may well recover, as from a wrong stream
    return status == cudaSuccess || ip_fail(error, IP_ERROR_DEVICE, "the GPU failed: %s", cudaGetErrorString(status));
}

ip_gpu_tensor *ip_gpu_tensor_open(int device, void *memory, ip_shape entry, void *stream, ip_error *error) {
    int current = ip_gpu_current();
    if (current != device) {
        ip_set_error(error, IP_ERROR_USAGE, "the engine works on GPU %d, but this thread's current one is %d", device,
                     current);
        return NULL;
    }
    if (!ip_gpu_check_reachable(memory, "tensor", error))
        return NULL;
    ip_gpu_tensor *tensor = malloc(sizeof *tensor);
    if (!tensor) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    *tensor = (ip_gpu_tensor){.memory = memory, .entry = entry, .lock = PTHREAD_MUTEX_INITIALIZER};
    if (check(cudaEventCreateWithFlags(&tensor->free_to_write, cudaEventDisableTiming), error) &&
        check(cudaEventRecord(tensor->free_to_write, stream), error))
        return tensor;
    ip_gpu_tensor_close(tensor);
    return NULL;
}

bool ip_gpu_tensor_hand_back(ip_gpu_tensor *tensor, void *stream, ip_error *error) {
    for (const fence *lane = tensor->fences; lane; lane = lane->next)
        if (!check(cudaStreamWaitEvent(stream, lane->written, 0), error))
            return false;
    tensor->handed_back = true;
    return true;
}

void ip_gpu_tensor_close(ip_gpu_tensor *tensor) {
    if (!tensor)
        return;
    for (fence *lane; (lane = tensor->fences); free(lane)) {
        if (!tensor->handed_back)
            cudaEventSynchronize(lane->written);
        cudaEventDestroy(lane->written);
        tensor->fences = lane->next;
    }
    if (tensor->free_to_write)
        cudaEventDestroy(tensor->free_to_write);
    pthread_mutex_destroy(&tensor->lock);
    free(tensor);
}

void ip_gpu_tensor_begin_writes(ip_gpu_tensor *tensor, ip_gpu_queue *queue) {
    ip_gpu_record(queue, cudaStreamWaitEvent(queue->stream, tensor->free_to_write, 0));
}

static fence *fence_of(ip_gpu_tensor *tensor, const ip_gpu_queue *queue) {
    fence *lane = tensor->fences;
    while (lane && lane->queue != queue)
        lane = lane->next;
    if (lane || !(lane = malloc(sizeof *lane)))
        return lane;
    *lane = (fence){.queue = queue, .next = tensor->fences};
    if (cudaEventCreateWithFlags(&lane->written, cudaEventBlockingSync | cudaEventDisableTiming) == cudaSuccess)
        return tensor->fences = lane;
    free(lane);
    return NULL;
}

void ip_gpu_tensor_end_writes(ip_gpu_tensor *tensor, ip_gpu_queue *queue) {
    ip_gpu_record(queue, cudaGetLastError());
    pthread_mutex_lock(&tensor->lock);
    const fence *lane = fence_of(tensor, queue);
    pthread_mutex_unlock(&tensor->lock);
    ip_gpu_record(queue, lane ? cudaEventRecord(lane->written, queue->stream) : cudaStreamSynchronize(queue->stream));
}

ip_shape ip_gpu_tensor_shape(const ip_gpu_tensor *tensor) {
    return tensor->entry;
}

uint8_t *ip_gpu_tensor_entry(const ip_gpu_tensor *tensor, size_t index) {
    return tensor->memory + index * ip_dense_bytes(tensor->entry);
}
