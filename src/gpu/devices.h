// The GPUs of this machine. These functions exist in every build, and start CUDA.
#pragma once

#include "core/error.h"

IP_BEGIN_C

typedef struct ip_gpu_description {
    char name[256];
    int major, minor; // compute capability
    int multiprocessors;
    size_t memory;
} ip_gpu_description;

// 0, with an IP_ERROR_DEVICE that says why, when none can be used.
int ip_gpu_count(ip_error *error);
bool ip_gpu_describe(int device, ip_gpu_description *description, ip_error *error);

// Fails with IP_ERROR_DEVICE when there is no such GPU, or it is older than the kernels of this build.
bool ip_gpu_check_usable(int device, ip_error *error);

// The calling thread's current device, or -1 without one.
int ip_gpu_current(void);

// A kernel that touched ordinary host memory would fail every later CUDA call of the process. NULL passes.
bool ip_gpu_check_reachable(const void *memory, const char *what, ip_error *error);

IP_END_C
