#include "batch/head_start.h"

#include "batch/files.h"
#include "gpu/devices.h"

#include <fcntl.h>

enum { EXPECTED_DESCRIPTORS = 512 };

// Once a process has threads, Linux stalls it for some 15 ms at each doubling of its table of descriptors.
static void grow_descriptor_table(void) {
    int any = ip_open_folder(AT_FDCWD, "/", false);
    int high = fcntl(any, F_DUPFD_CLOEXEC, EXPECTED_DESCRIPTORS - 1);
    ip_close(&high);
    ip_close(&any);
}

static void *load_driver(void *unused) {
    ip_error ignored;
    ip_gpu_count(&ignored);
    return unused;
}

ip_head_start ip_head_start_begin(const ip_job_options *options) {
    ip_head_start start = {0};
    grow_descriptor_table();
    if (options->device.mode == IP_DEVICE_GPU && options->mode != IP_JOB_DRY_RUN)
        start.has_thread = pthread_create(&start.thread, NULL, load_driver, NULL) == 0;
    return start;
}

void ip_head_start_end(const ip_head_start *start) {
    if (start->has_thread)
        pthread_join(start->thread, NULL);
}
