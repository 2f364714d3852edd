#include "gpu/apply.h"

#include "gpu/devices.h"
#include "gpu/stages.h"

#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

// A queue's memory is in use until its work is done. With two, the host prepares one image while another runs.
enum { QUEUE_COUNT = 2 };

// The queues lend their memory to the caller's stream. Each one's event follows the last work that used it.
struct ip_gpu_applier {
    ip_gpu_queue queues[QUEUE_COUNT];
    int latest;
};

// The failure is cleared, because the caller may well recover from it, as from a wrong stream.
static bool check(ip_gpu_queue *queue, ip_error *error) {
    cudaError_t status = (cudaError_t)queue->first_failure;
    queue->first_failure = cudaSuccess;
    return status == cudaSuccess ||
           ip_fail(error, IP_ERROR_DEVICE, "GPU %d failed: %s", queue->device, cudaGetErrorString(status));
}

static bool wait_for(ip_gpu_queue *queue, ip_error *error) {
    ip_gpu_record(queue, cudaEventSynchronize(queue->event));
    return check(queue, error);
}

static void close_queue(ip_gpu_queue *queue) {
    if (!queue->event)
        return;
    cudaEventSynchronize(queue->event);
    ip_gpu_queue_close(queue);
}

static bool make_ready(ip_gpu_queue *queue, ip_error *error) {
    if (!queue->event && ip_gpu_count(error) == 0)
        return false;
    int device = ip_gpu_current();
    if (queue->event && queue->device == device)
        return wait_for(queue, error);
    close_queue(queue);
    return ip_gpu_queue_open(queue, device, error);
}

static void copy_rows(ip_gpu_queue *queue, const ip_image *from, const ip_image *to) {
    ip_gpu_record(queue, cudaMemcpy2DAsync(to->pixels, to->stride, from->pixels, from->stride,
                                           (size_t)ip_row_bytes(from->shape), (size_t)ip_row_count(from->shape),
                                           cudaMemcpyDefault, queue->stream));
}

static void enqueue(ip_gpu_queue *queue, const ip_gpu_application *application, ip_measurement *measurements) {
    ip_gpu_run run = {.plan = application->plan, .source = application->source};
    if (!application->is_usable_as_is) {
        run.source = ip_image_at(ip_gpu_take(queue, ip_image_bytes(run.source.shape)), run.source.shape);
        copy_rows(queue, &application->source, &run.source);
    }
    if (queue->first_failure == cudaSuccess)
        ip_gpu_run_stages(queue, &run, 1, NULL);
    if (queue->first_failure == cudaSuccess && application->target.pixels)
        copy_rows(queue, &run.target, &application->target);
    ip_gpu_record(queue, cudaGetLastError());
    ip_gpu_record(queue, cudaEventRecord(queue->event, queue->stream));
    memcpy(measurements, run.measurements, sizeof run.measurements);
}

bool ip_gpu_apply(ip_gpu_applier **applier, const ip_gpu_application *application, ip_measurement *measurements,
                  ip_error *error) {
    if (!*applier)
        *applier = calloc(1, sizeof **applier);
    if (!*applier)
        return ip_fail_memory(error);
    (*applier)->latest = ((*applier)->latest + 1) % QUEUE_COUNT;
    ip_gpu_queue *queue = &(*applier)->queues[(*applier)->latest];

    ip_gpu_need need = ip_gpu_stages_need(application->plan);
    if (!application->is_usable_as_is)
        need.device_bytes += ip_gpu_rounded(ip_image_bytes(application->source.shape));
    if (!make_ready(queue, error) || !ip_gpu_check_reachable(application->source.pixels, "source", error) ||
        !ip_gpu_check_reachable(application->target.pixels, "target", error) || !ip_gpu_reserve(queue, need, error))
        return false;

    void *own_stream = queue->stream;
    queue->stream = application->stream;
    enqueue(queue, application, measurements);
    queue->stream = own_stream;
    return check(queue, error);
}

bool ip_gpu_applier_wait(ip_gpu_applier *applier, ip_error *error) {
    return wait_for(&applier->queues[applier->latest], error);
}

void ip_gpu_applier_free(ip_gpu_applier *applier) {
    for (int i = 0; applier && i < QUEUE_COUNT; i++)
        close_queue(&applier->queues[i]);
    free(applier);
}
