// Stands for this whole folder in a build without CUDA.
#include "gpu/apply.h"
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

bool ip_gpu_apply(ip_gpu_applier **applier, const ip_gpu_application *application, ip_measurement *measurements,
                  ip_error *error) {
    (void)applier;
    (void)application;
    (void)measurements;
    return fail_without_cuda(error);
}

bool ip_gpu_applier_wait(ip_gpu_applier *applier, ip_error *error) {
    (void)applier;
    return fail_without_cuda(error);
}

void ip_gpu_applier_free(ip_gpu_applier *applier) {
    (void)applier;
}
