// A dense array of images in someone else's device memory, which lanes fill in step with that someone's streams.
#pragma once

#include "core/image.h"
#include "gpu/queue.h"

IP_BEGIN_C

typedef struct ip_gpu_tensor ip_gpu_tensor;

// For the owner's thread, whose current device must be `device`. Nothing is written before the work that is now on
// `stream` is done.
ip_gpu_tensor *ip_gpu_tensor_open(int device, void *memory, ip_shape entry, void *stream, ip_error *error);

// Once the lanes have left it: what is put on `stream` from now on runs after their writes.
bool ip_gpu_tensor_hand_back(ip_gpu_tensor *tensor, void *stream, ip_error *error);

// Sleeps until those writes are done, unless it was handed back.
void ip_gpu_tensor_close(ip_gpu_tensor *tensor);

// For lanes. Each write stands between these two, on the lane's stream.
void ip_gpu_tensor_begin_writes(ip_gpu_tensor *tensor, ip_gpu_queue *queue);
void ip_gpu_tensor_end_writes(ip_gpu_tensor *tensor, ip_gpu_queue *queue);

ip_shape ip_gpu_tensor_shape(const ip_gpu_tensor *tensor);
uint8_t *ip_gpu_tensor_entry(const ip_gpu_tensor *tensor, size_t index);

typedef struct ip_gpu_stored {
    const uint8_t *pixels;
    size_t stride;
    uint8_t *entry;
} ip_gpu_stored;

// Copies images of one shape to their entries, without the rows' padding.
void ip_gpu_store(ip_gpu_queue *queue, ip_shape shape, const ip_gpu_stored *images, int count);

IP_END_C
