#include "gpu/buffer.h"

#include "gpu/devices.h"

#include <cuda_runtime_api.h>

static bool check(cudaError_t status, ip_error *error) {
    cudaGetLastError(); // the caller may well recover
    if (status == cudaErrorMemoryAllocation)
        return ip_fail(error, IP_ERROR_MEMORY, "the GPU is out of memory");
    return status == cudaSuccess || ip_fail(error, IP_ERROR_DEVICE, "the GPU failed: %s", cudaGetErrorString(status));
}

bool ip_gpu_switch(int device, int *previous, ip_error *error) {
    *previous = ip_gpu_current();
    return (device >= 0 && device == *previous) ||
           (ip_gpu_check_usable(device, error) && check(cudaSetDevice(device), error));
}

bool ip_gpu_buffer_new(size_t size, void **memory, void **stream, ip_error *error) {
    cudaStream_t own = NULL;
    bool complete = check(cudaMalloc(memory, ip_max_size(size, 1)), error) &&
                    check(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), error);
    *stream = own;
    return complete;
}

void ip_gpu_buffer_free(void *memory, void *stream) {
    if (memory)
        cudaFree(memory);
    if (stream)
        cudaStreamDestroy(stream);
}

bool ip_gpu_order_streams(void *earlier, void *later, ip_error *error) {
    cudaEvent_t event;
    if (!check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), error))
        return false;
    bool ordered = check(cudaEventRecord(event, earlier), error) && check(cudaStreamWaitEvent(later, event, 0), error);
    cudaEventDestroy(event);
    return ordered;
}

bool ip_gpu_buffer_copy(void *to, const void *from, size_t size, bool to_host, void *stream, ip_error *error) {
    return check(cudaMemcpyAsync(to, from, size, to_host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice, stream),
                 error) &&
           (!to_host || check(cudaStreamSynchronize(stream), error));
}
