// Tests provoke a GPU's accidents through the environment:
//   EMULATED_GPU_MEMORY      the device's memory in MiB
//   EMULATED_GPU_DRIVER      the CUDA version of the driver, such as 11000; 0 for none
//   EMULATED_GPU_LOST_AFTER  how many waits succeed before the device fails
#include "cuda_runtime_api.h"

#include "core/clock.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <malloc.h>

struct CUstream_st {};
struct CUevent_st {
    double seconds;
};

namespace {

constexpr int MULTIPROCESSORS = 2;
std::atomic<size_t> allocated;
std::atomic<long> waits;

long setting(const char *name, long usual) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : usual;
}

size_t total_memory() {
    return static_cast<size_t>(setting("EMULATED_GPU_MEMORY", 16384)) << 20;
}

template <typename Handle>
cudaError_t create(Handle **handle) {
    *handle = static_cast<Handle *>(calloc(1, sizeof(Handle)));
    return *handle ? cudaSuccess : cudaErrorMemoryAllocation;
}

} // namespace

const char *cudaGetErrorString(cudaError_t status) {
    static const char *const texts[] = {"no error", "out of memory", "the driver is too old", "no device",
                                        "unspecified launch failure"};
    return texts[status];
}

cudaError_t cudaGetLastError() {
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) {
    *version = static_cast<int>(setting("EMULATED_GPU_DRIVER", CUDART_VERSION));
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count) {
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    *count = 0;
    if (setting("EMULATED_GPU_DRIVER", CUDART_VERSION) < CUDART_VERSION)
        return cudaErrorInsufficientDriver;
    if (visible && !*visible)
        return cudaErrorNoDevice;
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    return device == 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    *properties = {"Emulated GPU", 9, 0, MULTIPROCESSORS, total_memory()};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    *value = attribute == cudaDevAttrMultiProcessorCount      ? MULTIPROCESSORS
             : attribute == cudaDevAttrComputeCapabilityMajor ? 9
                                                              : 0;
    return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t *free_bytes, size_t *total_bytes) {
    *total_bytes = total_memory();
    *free_bytes = *total_bytes - std::min<size_t>(allocated, *total_bytes);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t size) {
    if (allocated + size > total_memory() || posix_memalign(memory, 256, size) != 0)
        return cudaErrorMemoryAllocation;
    allocated += malloc_usable_size(*memory);
    // Fresh pages are zero, which would hide a kernel that relies on that.
    memset(*memory, 0xCD, std::min<size_t>(size, 8 << 20));
    return cudaSuccess;
}

cudaError_t cudaFree(void *memory) {
    allocated -= malloc_usable_size(memory);
    free(memory);
    return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes *attributes, const void *) {
    attributes->type = cudaMemoryTypeDevice;
    return cudaSuccess;
}

cudaError_t cudaHostRegister(void *, size_t, unsigned) {
    return cudaSuccess;
}

cudaError_t cudaHostGetDevicePointer(void **device, void *host, unsigned) {
    *device = host;
    return cudaSuccess;
}

cudaError_t cudaHostUnregister(void *) {
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *memory, int byte, size_t size, cudaStream_t) {
    memset(memory, byte, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, cudaMemcpyKind, cudaStream_t) {
    memcpy(to, from, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_stride, const void *from, size_t from_stride, size_t row_bytes,
                              size_t rows, cudaMemcpyKind, cudaStream_t) {
    for (size_t y = 0; y < rows; y++)
        memcpy(static_cast<char *>(to) + y * to_stride, static_cast<const char *>(from) + y * from_stride, row_bytes);
    return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned) {
    return create(stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned) {
    return create(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t) {
    event->seconds = ip_now();
    return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t) {
    long good_waits = setting("EMULATED_GPU_LOST_AFTER", -1);
    return good_waits >= 0 && ++waits > good_waits ? cudaErrorLaunchFailure : cudaSuccess;
}

cudaError_t cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end) {
    *milliseconds = static_cast<float>(1000 * (end->seconds - start->seconds));
    return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
    free(event);
    return cudaSuccess;
}
