// Stands for this whole folder in a build without CUDA.
#include "gpu/devices.h"

static bool fail_without_cuda(ip_error *error) {
    return ip_fail(error, IP_ERROR_DEVICE, "this imgpipe was built without CUDA");
}

int ip_gpu_count(ip_error *error) {
    fail_without_cuda(error);
    return 0;
}

bool ip_gpu_describe(int device, ip_gpu_description *description, ip_error *error) {
    (void)device;
    (void)description;
    return fail_without_cuda(error);
}

bool ip_gpu_check_usable(int device, ip_error *error) {
    (void)device;
    return fail_without_cuda(error);
}
