// Device memory and the order of streams, for callers that have no CUDA runtime.
#include "api/context.h"

#include "gpu/devices.h"

#ifdef IP_WITH_CUDA

#include <cuda_runtime_api.h>
#include <stdlib.h>

static bool check(cudaError_t status, ip_error *error) {
    cudaGetLastError(); // the caller may well recover
    if (status == cudaErrorMemoryAllocation)
        return ip_fail(error, IP_ERROR_MEMORY, "the GPU is out of memory");
    return status == cudaSuccess || ip_fail(error, IP_ERROR_DEVICE, "the GPU failed: %s", cudaGetErrorString(status));
}

static bool switch_gpu(int gpu, int *previous, ip_error *error) {
    *previous = ip_gpu_current();
    return (gpu >= 0 && gpu == *previous) || (ip_gpu_check_usable(gpu, error) && check(cudaSetDevice(gpu), error));
}

void imgpipe_gpu_buffer_free(const imgpipe_gpu_buffer *buffer) {
    if (buffer && buffer->memory)
        cudaFree(buffer->memory);
    if (buffer && buffer->stream)
        cudaStreamDestroy(buffer->stream);
    free((void *)buffer);
}

static bool new_buffer(size_t size, const imgpipe_gpu_buffer **buffer, ip_error *error) {
    imgpipe_gpu_buffer *made = calloc(1, sizeof *made);
    if (!made)
        return ip_fail_memory(error);
    cudaStream_t stream = NULL;
    bool complete = check(cudaMalloc(&made->memory, ip_max_size(size, 1)), error) &&
                    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), error);
    made->size = size;
    made->stream = stream;
    if (complete)
        *buffer = made;
    else
        imgpipe_gpu_buffer_free(made);
    return complete;
}

static bool order_streams(void *earlier, void *later, ip_error *error) {
    cudaEvent_t event;
    if (!check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), error))
        return false;
    bool ordered = check(cudaEventRecord(event, earlier), error) && check(cudaStreamWaitEvent(later, event, 0), error);
    cudaEventDestroy(event);
    return ordered;
}

static bool copy(void *to, const void *from, size_t size, bool to_host, void *stream, ip_error *error) {
    return check(cudaMemcpyAsync(to, from, size, to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice, stream),
                 error) &&
           (!to_host || check(cudaStreamSynchronize(stream), error));
}

#else

// Each fails with the message of a build without CUDA.
#define switch_gpu(gpu, previous, error) ip_gpu_check_usable(gpu, error)
#define new_buffer(size, buffer, error) ((void)(size), ip_gpu_check_usable(0, error))
#define order_streams(earlier, later, error) ((void)(earlier), (void)(later), ip_gpu_check_usable(0, error))
#define copy(to, from, size, to_host, stream, error)                                                                   \
    ((void)(size), (void)(to_host), (void)(stream), ip_gpu_check_usable(0, error))

void imgpipe_gpu_buffer_free(const imgpipe_gpu_buffer *buffer) {
    (void)buffer;
}

#endif

imgpipe_status imgpipe_switch_gpu(imgpipe_context *context, int gpu, int *previous) {
    return IP_API_CALL(context, ip_api_require(context, previous) && switch_gpu(gpu, previous, &context->error));
}

imgpipe_status imgpipe_gpu_buffer_new(imgpipe_context *context, size_t size, const imgpipe_gpu_buffer **buffer) {
    if (buffer)
        *buffer = NULL;
    return IP_API_CALL(context, ip_api_require(context, buffer) && new_buffer(size, buffer, &context->error));
}

imgpipe_status imgpipe_order_streams(imgpipe_context *context, void *earlier, void *later) {
    return IP_API_CALL(context, order_streams(earlier, later, &context->error));
}

imgpipe_status imgpipe_copy_from_gpu(imgpipe_context *context, void *to, const void *from, size_t size, bool to_host,
                                     void *stream) {
    return IP_API_CALL(context, ip_api_require(context, to) && ip_api_require(context, from) &&
                                    copy(to, from, size, to_host, stream, &context->error));
}
