#include "engine/gpus.h"

#include "core/clock.h"
#include "gpu/devices.h"
#include "gpu/lane.h"

#include <string.h>

void ip_gpus_prepare(ip_gpus *gpus) {
    pthread_mutex_init(&gpus->lock, NULL);
    pthread_cond_init(&gpus->changed, NULL);
    gpus->state = gpus->choice.mode == IP_DEVICE_CPU ? IP_GPUS_UNUSED : IP_GPUS_UNTRIED;
}

static int list_devices(const ip_device_choice *choice, int *devices, ip_error *error) {
    for (int i = 0; i < choice->gpu_count; i++)
        devices[i] = choice->gpus[i];
    if (choice->gpu_count)
        return choice->gpu_count;
    int visible = ip_min(ip_gpu_count(error), IP_MAX_GPUS);
    if (visible && choice->local_rank >= 0) {
        devices[0] = choice->local_rank % visible;
        return 1;
    }
    for (int i = 0; i < visible; i++)
        devices[i] = i;
    return visible;
}

typedef struct start {
    pthread_t thread;
    bool has_thread, succeeded;
    size_t pool_bytes;
    ip_started_gpu gpu;
    ip_error error;
} start;

static void *start_one(void *argument) {
    start *one = argument;
    one->succeeded = ip_gpu_start(one->gpu.device, &one->gpu.free_bytes, &one->error) &&
                     (!one->pool_bytes || (one->gpu.pool = ip_gpu_pool_new(one->pool_bytes, &one->error)));
    return NULL;
}

// Side by side, because each takes a good part of a second. A GPU that was named must work; any other may be left out.
static bool start_all(ip_gpus *gpus) {
    int devices[IP_MAX_GPUS];
    int count = list_devices(&gpus->choice, devices, &gpus->error);
    start starts[IP_MAX_GPUS];
    for (int i = 0; i < count; i++) {
        starts[i] = (start){.pool_bytes = gpus->pool_bytes, .gpu.device = devices[i]};
        starts[i].has_thread = i > 0 && pthread_create(&starts[i].thread, NULL, start_one, &starts[i]) == 0;
    }
    for (int i = 0; i < count; i++) {
        if (starts[i].has_thread)
            pthread_join(starts[i].thread, NULL);
        else
            start_one(&starts[i]);
        if (starts[i].succeeded)
            gpus->started[gpus->count++] = starts[i].gpu;
        else
            gpus->error = starts[i].error;
    }
    return gpus->count >= ip_max(gpus->choice.gpu_count, 1);
}

static void *run_starter(void *argument) {
    ip_gpus *gpus = argument;
    double began = ip_now();
    bool ready = start_all(gpus);
    gpus->start_seconds = ip_now() - began;
    pthread_mutex_lock(&gpus->lock);
    gpus->state = ready ? IP_GPUS_READY : IP_GPUS_UNUSED;
    pthread_cond_broadcast(&gpus->changed);
    pthread_mutex_unlock(&gpus->lock);
    if (ready)
        gpus->on_ready(gpus->user);
    return NULL;
}

// CUDA is only ever called on threads of the engine's own, so the client's current device stays as it is.
void ip_gpus_ask(ip_gpus *gpus) {
    pthread_mutex_lock(&gpus->lock);
    if (gpus->state == IP_GPUS_UNTRIED) {
        int failure = pthread_create(&gpus->starter, NULL, run_starter, gpus);
        if (failure)
            ip_set_error(&gpus->error, IP_ERROR_DEVICE, "cannot start a thread: %s", strerror(failure));
        gpus->has_starter = !failure;
        gpus->state = failure ? IP_GPUS_UNUSED : IP_GPUS_STARTING;
    }
    pthread_mutex_unlock(&gpus->lock);
}

bool ip_gpus_wait(ip_gpus *gpus) {
    pthread_mutex_lock(&gpus->lock);
    while (gpus->state == IP_GPUS_STARTING)
        pthread_cond_wait(&gpus->changed, &gpus->lock);
    pthread_mutex_unlock(&gpus->lock);
    return gpus->state == IP_GPUS_READY;
}

void ip_gpus_stop_starting(ip_gpus *gpus) {
    pthread_mutex_lock(&gpus->lock);
    if (gpus->state == IP_GPUS_UNTRIED)
        gpus->state = IP_GPUS_UNUSED;
    pthread_mutex_unlock(&gpus->lock);
    if (gpus->has_starter)
        pthread_join(gpus->starter, NULL);
    gpus->has_starter = false;
}

void ip_gpus_free(ip_gpus *gpus) {
    for (int i = 0; i < gpus->count; i++)
        ip_gpu_pool_free(gpus->started[i].pool);
    pthread_cond_destroy(&gpus->changed);
    pthread_mutex_destroy(&gpus->lock);
}
