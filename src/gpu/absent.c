// Stands for the rest of this folder, the table of codecs apart, in a build without CUDA.
#include "gpu/apply.h"
#include "gpu/buffer.h"
#include "gpu/devices.h"
#include "gpu/lane.h"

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

int ip_gpu_current(void) {
    return -1;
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

bool ip_gpu_start(int device, size_t *free_bytes, ip_error *error) {
    (void)device;
    *free_bytes = 0;
    return fail_without_cuda(error);
}

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter"

bool ip_gpu_switch(int device, int *previous, ip_error *error) {
    return fail_without_cuda(error);
}

bool ip_gpu_buffer_new(size_t size, void **memory, void **stream, ip_error *error) {
    return fail_without_cuda(error);
}

void ip_gpu_buffer_free(void *memory, void *stream) {}

bool ip_gpu_order_streams(void *earlier, void *later, ip_error *error) {
    return fail_without_cuda(error);
}

bool ip_gpu_buffer_copy(void *to, const void *from, size_t size, bool to_host, void *stream, ip_error *error) {
    return fail_without_cuda(error);
}

// No GPU ever starts, so no lane is ever opened, and the rest is never reached.

ip_lane *ip_lane_new(size_t staging_bytes, ip_error *error) {
    fail_without_cuda(error);
    return NULL;
}

bool ip_lane_open(ip_lane *lane, const ip_lane_options *options, ip_error *error) {
    return fail_without_cuda(error);
}

void ip_lane_close(ip_lane *lane) {}

uint8_t *ip_lane_room(ip_lane *lane, size_t size) {
    return NULL;
}

ip_lane_answer ip_lane_add(ip_lane *lane, ip_work *work, ip_lane_patience patience, double *serial_seconds) {
    fail_without_cuda(&work->error);
    return IP_LANE_FAILED;
}

bool ip_lane_is_slow(const ip_lane *lane) {
    return false;
}

size_t ip_lane_most_bytes(const ip_lane *lane) {
    return 0;
}

int ip_lane_cramped_batches(const ip_lane *lane) {
    return 0;
}

int ip_lane_overflows(const ip_lane *lane) {
    return 0;
}

bool ip_lane_widen(ip_lane *lane, size_t staging_bytes) {
    return false;
}

int ip_lane_count(const ip_lane *lane) {
    return 0;
}

bool ip_lane_is_full(const ip_lane *lane) {
    return true;
}

bool ip_lane_finish(ip_lane *lane, ip_error *error) {
    return fail_without_cuda(error);
}

const ip_error *ip_lane_failure(const ip_lane *lane) {
    return NULL;
}

void ip_lane_aim(ip_lane *lane, ip_gpu_tensor *tensor) {}
void ip_lane_settle(ip_lane *lane) {}
void ip_lane_drop(ip_lane *lane) {}

bool ip_lane_complete_entry(ip_lane *lane, const ip_work *work, ip_error *error) {
    return fail_without_cuda(error);
}

ip_gpu_pool *ip_gpu_pool_new(size_t size, ip_error *error) {
    fail_without_cuda(error);
    return NULL;
}

void ip_gpu_pool_free(ip_gpu_pool *pool) {}

ip_gpu_tensor *ip_gpu_tensor_open(int device, void *memory, ip_shape entry, void *stream, ip_error *error) {
    fail_without_cuda(error);
    return NULL;
}

bool ip_gpu_tensor_hand_back(ip_gpu_tensor *tensor, void *stream, ip_error *error) {
    return fail_without_cuda(error);
}

void ip_gpu_tensor_close(ip_gpu_tensor *tensor) {}
// NOLINTEND(misc-unused-parameters)
