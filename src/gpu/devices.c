#include "gpu/devices.h"

#include <cuda_runtime_api.h>
#include <stdio.h>

int ip_gpu_count(ip_error *error) {
    int count = 0, driver = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaSuccess && count > 0)
        return count;
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        ip_set_error(error, IP_ERROR_DEVICE, "no NVIDIA driver is installed");
    else if (status == cudaErrorInsufficientDriver)
        ip_set_error(error, IP_ERROR_DEVICE,
                     "the NVIDIA driver supports CUDA %d.%d, but this build needs %d.0; update the driver",
                     driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
    else if (status == cudaErrorNoDevice || status == cudaSuccess)
        ip_set_error(error, IP_ERROR_DEVICE, "the NVIDIA driver shows no GPU; check CUDA_VISIBLE_DEVICES");
    else
        ip_set_error(error, IP_ERROR_DEVICE, "CUDA cannot start: %s", cudaGetErrorString(status));
    return 0;
}

static bool check_present(int device, ip_error *error) {
    int count = ip_gpu_count(error);
    if (count == 0)
        return false;
    return (device >= 0 && device < count) ||
           ip_fail(error, IP_ERROR_DEVICE, "there is no GPU %d: this machine shows %d, counted from 0", device, count);
}

bool ip_gpu_check_usable(int device, ip_error *error) {
    if (!check_present(device, error))
        return false;
    int major = 0, minor = 0;
    cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
    cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
    return major * 10 + minor >= IP_OLDEST_GPU ||
           ip_fail(error, IP_ERROR_DEVICE, "GPU %d has compute capability %d.%d, but this build needs %d.%d or later",
                   device, major, minor, IP_OLDEST_GPU / 10, IP_OLDEST_GPU % 10);
}

bool ip_gpu_describe(int device, ip_gpu_description *description, ip_error *error) {
    if (!check_present(device, error))
        return false;
    struct cudaDeviceProp properties;
    cudaError_t status = cudaGetDeviceProperties(&properties, device);
    if (status != cudaSuccess)
        return ip_fail(error, IP_ERROR_DEVICE, "GPU %d does not answer: %s", device, cudaGetErrorString(status));
    *description = (ip_gpu_description){.major = properties.major,
                                        .minor = properties.minor,
                                        .multiprocessors = properties.multiProcessorCount,
                                        .memory = properties.totalGlobalMem};
    snprintf(description->name, sizeof description->name, "%s", properties.name);
    return true;
}

int ip_gpu_current(void) {
    int device = -1;
    return cudaGetDevice(&device) == cudaSuccess ? device : -1;
}

bool ip_gpu_check_reachable(const void *memory, const char *what, ip_error *error) {
    struct cudaPointerAttributes attributes;
    if (!memory || cudaPointerGetAttributes(&attributes, memory) != cudaSuccess)
        return true;
    return attributes.type != cudaMemoryTypeUnregistered ||
           ip_fail(error, IP_ERROR_USAGE, "the %s is not in device memory", what);
}
