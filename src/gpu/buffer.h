// Device memory and the order of streams, for callers that have no CUDA runtime. These functions exist in every build,
// and work on the calling thread's current device.
#pragma once

#include "core/error.h"

bool ip_gpu_switch(int device, int *previous, ip_error *error);

// With a stream of its own. After a failure, free whatever was set.
bool ip_gpu_buffer_new(size_t size, void **memory, void **stream, ip_error *error);
void ip_gpu_buffer_free(void *memory, void *stream);

// What is put on `later` from now on runs after what is now on `earlier`.
bool ip_gpu_order_streams(void *earlier, void *later, ip_error *error);

// With `to_host` it waits for the bytes.
bool ip_gpu_buffer_copy(void *to, const void *from, size_t size, bool to_host, void *stream, ip_error *error);
