// A CUDA stream with the device memory and the pinned memory that its work may use. One thread uses it at a time.
//
// Calls that enqueue return nothing: the first CUDA error sticks, and ip_gpu_wait reports it.
#pragma once

#include "core/error.h"
#include "gpu/assets.h"

IP_BEGIN_C

// Every piece taken is rounded up to this, and IP_READ_SLACK bytes after it may be read.
enum { IP_GPU_ALIGNMENT = 256 };

typedef struct ip_gpu_region {
    uint8_t *base;
    size_t capacity, used;
    uint8_t *mapped; // pinned memory as the device addresses it
} ip_gpu_region;

typedef struct ip_gpu_queue {
    int device;
    int multiprocessors;
    void *stream;
    void *event;
    ip_gpu_region device_memory, pinned_memory;
    size_t reserved_device_bytes;
    ip_gpu_assets assets;
    int first_failure;
    // Under IMGPIPE_GPU_CHECKED=1 every piece is an allocation of its own, so that memory checkers see its ends.
    bool checked;
    struct ip_gpu_piece *pieces;
} ip_gpu_queue;

// An upper bound of what some work takes from a queue, rounding included.
typedef struct ip_gpu_need {
    size_t device_bytes, pinned_bytes;
} ip_gpu_need;

IP_SHARED size_t ip_gpu_rounded(size_t size) {
    return ip_round_up(size, IP_GPU_ALIGNMENT);
}

IP_SHARED void ip_gpu_add_need(ip_gpu_need *total, ip_gpu_need part) {
    total->device_bytes += part.device_bytes;
    total->pinned_bytes += part.pinned_bytes;
}

// Makes `device` the calling thread's current one. Fails with IP_ERROR_DEVICE, saying why there is no usable GPU.
bool ip_gpu_queue_open(ip_gpu_queue *queue, int device, ip_error *error);
void ip_gpu_queue_close(ip_gpu_queue *queue);

// Empties both regions and grows them to hold `need`. The stream must be idle. Fails with IP_ERROR_MEMORY.
bool ip_gpu_reserve(ip_gpu_queue *queue, ip_gpu_need need, ip_error *error);

// Raises what is reserved to `need` in all, and keeps what was taken. False if the regions are too small for that.
bool ip_gpu_reserve_more(ip_gpu_queue *queue, ip_gpu_need need);

// As ip_gpu_reserve, for the device region alone.
bool ip_gpu_reserve_device(ip_gpu_queue *queue, size_t size, ip_error *error);

// Pinned memory apart from any queue. Pinning is slow, so do it once.
bool ip_gpu_pin(ip_gpu_region *region, size_t capacity, ip_error *error);

// Its two halves. The first is the slower, and does not need CUDA.
bool ip_gpu_fault_in(ip_gpu_region *region, size_t capacity, ip_error *error);
bool ip_gpu_register(ip_gpu_region *region, ip_error *error);
void ip_gpu_unpin(ip_gpu_region *region);

// Bytes of device memory that nobody has allocated.
size_t ip_gpu_free_memory(void);

// Uninitialised pieces of what was reserved. Taking more than that is a bug: it gives NULL and fails the next wait.
void *ip_gpu_take(ip_gpu_queue *queue, size_t size);
void *ip_gpu_take_pinned(ip_gpu_queue *queue, size_t size);

void ip_gpu_copy_up(ip_gpu_queue *queue, void *device, const void *host, size_t size);
void ip_gpu_copy_down(ip_gpu_queue *queue, void *host, const void *device, size_t size);

// The same for records and tables, each a piece taken from this queue. They do not hold up other streams' copies.
void ip_gpu_send(ip_gpu_queue *queue, void *device, const void *pinned, size_t size);
void ip_gpu_fetch(ip_gpu_queue *queue, void *pinned, const void *device, size_t size);
void ip_gpu_clear(ip_gpu_queue *queue, void *device, size_t size);

// Keeps a CUDA status for ip_gpu_wait, unless an earlier call failed.
void ip_gpu_record(ip_gpu_queue *queue, int status);

// Sleeps until the stream is idle. Fails with IP_ERROR_DEVICE.
bool ip_gpu_wait(ip_gpu_queue *queue, ip_error *error);

IP_END_C
