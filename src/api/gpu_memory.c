// Device memory and the order of streams, for callers that have no CUDA runtime.
#include "api/context.h"

#include "gpu/buffer.h"

#include <stdlib.h>

void imgpipe_gpu_buffer_free(const imgpipe_gpu_buffer *buffer) {
    if (buffer)
        ip_gpu_buffer_free(buffer->memory, buffer->stream);
    free((void *)buffer);
}

static bool new_buffer(size_t size, const imgpipe_gpu_buffer **buffer, ip_error *error) {
    imgpipe_gpu_buffer *made = calloc(1, sizeof *made);
    if (!made)
        return ip_fail_memory(error);
    made->size = size;
    if (ip_gpu_buffer_new(size, &made->memory, &made->stream, error))
        *buffer = made;
    else
        imgpipe_gpu_buffer_free(made);
    return *buffer != NULL;
}

imgpipe_status imgpipe_switch_gpu(imgpipe_context *context, int gpu, int *previous) {
    return IP_API_CALL(context, ip_api_require(context, previous) && ip_gpu_switch(gpu, previous, &context->error));
}

imgpipe_status imgpipe_gpu_buffer_new(imgpipe_context *context, size_t size, const imgpipe_gpu_buffer **buffer) {
    if (buffer)
        *buffer = NULL;
    return IP_API_CALL(context, ip_api_require(context, buffer) && new_buffer(size, buffer, &context->error));
}

imgpipe_status imgpipe_order_streams(imgpipe_context *context, void *earlier, void *later) {
    return IP_API_CALL(context, ip_gpu_order_streams(earlier, later, &context->error));
}

imgpipe_status imgpipe_copy_from_gpu(imgpipe_context *context, void *to, const void *from, size_t size, bool to_host,
                                     void *stream) {
    return IP_API_CALL(context, ip_api_require(context, to) && ip_api_require(context, from) &&
                                    ip_gpu_buffer_copy(to, from, size, to_host, stream, &context->error));
}
