// Devices, streams and events. Tests choose the GPU and provoke its accidents through the environment:
//   EMULATED_GPU_ARCH              the compute capability whose limits hold, such as 90; 75, the strictest, by default
//   EMULATED_GPU_COUNT             how many GPUs there are
//   EMULATED_GPU_MEMORY            each one's memory in MiB
//   EMULATED_GPU_DRIVER            the CUDA version of the driver, such as 11000; 0 for none
//   EMULATED_GPU_LOST_AFTER        how many waits succeed before the device fails
//   EMULATED_GPU_NO_ROOM_FOR_CODE  N: others have nearly filled the GPU, and the Nth distinct kernel and all after it
//                                  cannot be loaded. They do not run, and cudaGetLastError gives
//                                  cudaErrorMemoryAllocation once. Kernels that are loaded go on working.
#include "device.h"

#include "core/clock.h"

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <utility>

struct CUstream_st {};
struct CUevent_st {
    double seconds;
};

namespace {

constexpr int MULTIPROCESSORS = 2;
constexpr emulator::Architecture ARCHITECTURES[] = {
    {7, 5, 64 << 10},  {8, 0, 163 << 10},  {8, 6, 99 << 10},   {8, 9, 99 << 10},
    {9, 0, 227 << 10}, {10, 0, 227 << 10}, {11, 0, 227 << 10}, {12, 0, 99 << 10},
};

std::atomic<long> waits;
thread_local int current_device;
thread_local cudaError_t last_error;

int device_count() {
    return static_cast<int>(emulator::setting("EMULATED_GPU_COUNT", 1));
}

template <typename Handle>
cudaError_t create(Handle **handle) {
    *handle = static_cast<Handle *>(calloc(1, sizeof(Handle)));
    return *handle ? cudaSuccess : cudaErrorMemoryAllocation;
}

} // namespace

long emulator::setting(const char *name, long usual) {
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : usual;
}

const emulator::Architecture &emulator::architecture() {
    long chosen = setting("EMULATED_GPU_ARCH", 75);
    for (const Architecture &known : ARCHITECTURES)
        if (10 * known.major + known.minor == chosen)
            return known;
    fprintf(stderr, "EMULATED_GPU_ARCH must be a compute capability such as 75 or 90\n");
    abort();
}

cudaError_t emulator::remember(cudaError_t status) {
    return last_error = status;
}

using emulator::setting;

const char *cudaGetErrorString(cudaError_t status) {
    static const char *const texts[] = {
        "no error",         "out of memory",   "the driver is too old", "no device", "unspecified launch failure",
        "invalid argument", "device not ready"};
    return texts[status];
}

cudaError_t cudaGetLastError() {
    return std::exchange(last_error, cudaSuccess);
}

cudaError_t cudaPeekAtLastError() {
    return last_error;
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
    *count = device_count();
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device) {
    *device = current_device;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
    if (device < 0 || device >= device_count())
        return cudaErrorNoDevice;
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int) {
    size_t free_bytes = 0;
    *properties = {"Emulated GPU", emulator::architecture().major, emulator::architecture().minor, MULTIPROCESSORS, 0};
    return cudaMemGetInfo(&free_bytes, &properties->totalGlobalMem);
}

cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr attribute, int) {
    *value = attribute == cudaDevAttrMultiProcessorCount      ? MULTIPROCESSORS
             : attribute == cudaDevAttrComputeCapabilityMajor ? emulator::architecture().major
                                                              : emulator::architecture().minor;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t, cudaEvent_t, unsigned) {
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
