#include "gpu/queue.h"

#include "core/arena.h"
#include "gpu/devices.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20, SMALL_PAGE = 4 << 10 };

typedef struct ip_gpu_piece {
    struct ip_gpu_piece *older;
    void *memory;
} ip_gpu_piece;

void ip_gpu_record(ip_gpu_queue *queue, int status) {
    if (queue->first_failure == cudaSuccess)
        queue->first_failure = status;
}

static bool report_failure(const ip_gpu_queue *queue, ip_error *error) {
    return ip_fail(error, IP_ERROR_DEVICE, "GPU %d failed: %s", queue->device,
                   cudaGetErrorString((cudaError_t)queue->first_failure));
}

bool ip_gpu_queue_open(ip_gpu_queue *queue, int device, ip_error *error) {
    const char *checked = getenv("IMGPIPE_GPU_CHECKED");
    *queue = (ip_gpu_queue){.device = device, .checked = checked && strcmp(checked, "1") == 0};
    if (!ip_gpu_check_usable(device, error))
        return false;
    cudaStream_t stream = NULL;
    cudaEvent_t event = NULL;
    ip_gpu_record(queue, cudaSetDevice(device));
    ip_gpu_record(queue, cudaDeviceGetAttribute(&queue->multiprocessors, cudaDevAttrMultiProcessorCount, device));
    ip_gpu_record(queue, cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ip_gpu_record(queue, cudaEventCreateWithFlags(&event, cudaEventBlockingSync | cudaEventDisableTiming));
    queue->stream = stream;
    queue->event = event;
    if (queue->first_failure == cudaSuccess)
        return true;
    ip_set_error(error, IP_ERROR_DEVICE, "GPU %d cannot be used: %s", device,
                 cudaGetErrorString((cudaError_t)queue->first_failure));
    ip_gpu_queue_close(queue);
    return false;
}

static void free_pieces(ip_gpu_queue *queue) {
    while (queue->pieces) {
        ip_gpu_piece *piece = queue->pieces;
        queue->pieces = piece->older;
        cudaFree(piece->memory);
        free(piece);
    }
}

static void free_device_region(ip_gpu_region *region) {
    if (region->base)
        cudaFree(region->base);
    *region = (ip_gpu_region){0};
}

void ip_gpu_unpin(ip_gpu_region *region) {
    if (region->mapped)
        cudaHostUnregister(region->base);
    if (region->base)
        munmap(region->base, region->capacity + IP_GPU_ALIGNMENT);
    *region = (ip_gpu_region){0};
}

void ip_gpu_queue_close(ip_gpu_queue *queue) {
    if (queue->stream)
        cudaStreamSynchronize(queue->stream);
    free_pieces(queue);
    free_device_region(&queue->device_memory);
    ip_gpu_unpin(&queue->pinned_memory);
    if (queue->event)
        cudaEventDestroy(queue->event);
    if (queue->stream)
        cudaStreamDestroy(queue->stream);
    *queue = (ip_gpu_queue){0};
}

// Both regions keep IP_GPU_ALIGNMENT bytes beyond their capacity, for reads that run past the last piece.
static bool grow_device_region(ip_gpu_region *region, size_t capacity) {
    free_device_region(region);
    void *memory = NULL;
    if (cudaMalloc(&memory, capacity + IP_GPU_ALIGNMENT) != cudaSuccess)
        return false;
    *region = (ip_gpu_region){.base = memory, .capacity = capacity};
    return true;
}

// The driver pins under a lock that all threads share, so the pages are faulted in here, and as huge pages.
bool ip_gpu_fault_in(ip_gpu_region *region, size_t capacity, ip_error *error) {
    ip_gpu_unpin(region);
    size_t size = ip_round_up(capacity + IP_GPU_ALIGNMENT, HUGE_PAGE);
    uint8_t *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return ip_fail_memory(error);
    madvise(memory, size, MADV_HUGEPAGE);
    for (size_t offset = 0; offset < size; offset += SMALL_PAGE)
        memory[offset] = 0;
    *region = (ip_gpu_region){.base = memory, .capacity = size - IP_GPU_ALIGNMENT};
    return true;
}

bool ip_gpu_register(ip_gpu_region *region, ip_error *error) {
    size_t size = region->capacity + IP_GPU_ALIGNMENT;
    if (cudaHostRegister(region->base, size, cudaHostRegisterMapped) == cudaSuccess) {
        region->mapped = region->base;
        if (cudaHostGetDevicePointer((void **)&region->mapped, region->base, 0) == cudaSuccess)
            return true;
    }
    cudaGetLastError();
    ip_gpu_unpin(region);
    return ip_fail(error, IP_ERROR_MEMORY, "cannot pin %zu MiB of host memory", size >> 20);
}

bool ip_gpu_pin(ip_gpu_region *region, size_t capacity, ip_error *error) {
    return ip_gpu_fault_in(region, capacity, error) && ip_gpu_register(region, error);
}

bool ip_gpu_reserve_device(ip_gpu_queue *queue, size_t size, ip_error *error) {
    free_pieces(queue);
    queue->device_memory.used = 0;
    queue->reserved_device_bytes = size;
    if (size > queue->device_memory.capacity)
        ip_gpu_forget_assets(&queue->assets);
    if (size <= queue->device_memory.capacity || grow_device_region(&queue->device_memory, size))
        return true;
    cudaGetLastError(); // a failed allocation must not fail the next wait
    return ip_fail(error, IP_ERROR_MEMORY, "GPU %d has no room for %zu MiB", queue->device, (size >> 20) + 1);
}

bool ip_gpu_reserve(ip_gpu_queue *queue, ip_gpu_need need, ip_error *error) {
    queue->pinned_memory.used = 0;
    if (need.pinned_bytes > queue->pinned_memory.capacity &&
        !ip_gpu_pin(&queue->pinned_memory, need.pinned_bytes, error))
        return false;
    return ip_gpu_reserve_device(queue, need.device_bytes, error);
}

bool ip_gpu_reserve_more(ip_gpu_queue *queue, ip_gpu_need need) {
    if (need.device_bytes > queue->device_memory.capacity || need.pinned_bytes > queue->pinned_memory.capacity)
        return false;
    queue->reserved_device_bytes = ip_max_size(queue->reserved_device_bytes, need.device_bytes);
    return true;
}

size_t ip_gpu_free_memory(void) {
    size_t free_bytes = 0, total_bytes = 0;
    cudaMemGetInfo(&free_bytes, &total_bytes);
    return free_bytes;
}

static void *take_from(ip_gpu_queue *queue, ip_gpu_region *region, size_t size) {
    size_t rounded = ip_gpu_rounded(size);
    if (rounded > region->capacity - region->used) {
        ip_gpu_record(queue, cudaErrorMemoryAllocation);
        return NULL;
    }
    region->used += rounded;
    return region->base + region->used - rounded;
}

static void *allocate_piece(ip_gpu_queue *queue, size_t size) {
    ip_gpu_piece *piece = malloc(sizeof *piece);
    if (!piece)
        return NULL;
    *piece = (ip_gpu_piece){.older = queue->pieces};
    queue->pieces = piece;
    ip_gpu_record(queue, cudaMalloc(&piece->memory, size + IP_READ_SLACK));
    return piece->memory;
}

void *ip_gpu_take(ip_gpu_queue *queue, size_t size) {
    void *memory = take_from(queue, &queue->device_memory, size);
    if (queue->device_memory.used + queue->assets.bytes > queue->device_memory.capacity)
        ip_gpu_forget_assets(&queue->assets);
    return memory && queue->checked ? allocate_piece(queue, size) : memory;
}

void *ip_gpu_take_pinned(ip_gpu_queue *queue, size_t size) {
    return take_from(queue, &queue->pinned_memory, size);
}

void ip_gpu_copy_up(ip_gpu_queue *queue, void *device, const void *host, size_t size) {
    if (size)
        ip_gpu_record(queue, cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, queue->stream));
}

void ip_gpu_copy_down(ip_gpu_queue *queue, void *host, const void *device, size_t size) {
    if (size)
        ip_gpu_record(queue, cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, queue->stream));
}

bool ip_gpu_wait(ip_gpu_queue *queue, ip_error *error) {
    ip_gpu_record(queue, cudaGetLastError());
    ip_gpu_record(queue, cudaEventRecord(queue->event, queue->stream));
    ip_gpu_record(queue, cudaEventSynchronize(queue->event));
    return queue->first_failure == cudaSuccess || report_failure(queue, error);
}
