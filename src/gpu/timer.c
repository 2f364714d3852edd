#include "gpu/timer.h"

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

static void record_event(ip_gpu_queue *queue, void **event) {
    if (!*event) {
        cudaEvent_t created = NULL;
        ip_gpu_record(queue, cudaEventCreateWithFlags(&created, 0));
        *event = created;
    }
    if (*event)
        ip_gpu_record(queue, cudaEventRecord(*event, queue->stream));
}

void ip_gpu_begin_phase(ip_gpu_timer *timer, ip_gpu_queue *queue, const char *name) {
    nvtxRangePushA(name);
    if (timer && timer->count < IP_MAX_GPU_PHASES) {
        timer->phases[timer->count].name = name;
        record_event(queue, &timer->phases[timer->count].start);
    }
}

void ip_gpu_end_phase(ip_gpu_timer *timer, ip_gpu_queue *queue) {
    if (timer && timer->count < IP_MAX_GPU_PHASES)
        record_event(queue, &timer->phases[timer->count++].end);
    nvtxRangePop();
}

void ip_gpu_timer_collect(ip_gpu_timer *timer, ip_timings *timings) {
    if (!timer)
        return;
    for (int i = 0; i < timer->count; i++) {
        float milliseconds = 0;
        cudaEventElapsedTime(&milliseconds, timer->phases[i].start, timer->phases[i].end);
        ip_timings_add(timings, timer->phases[i].name, true, milliseconds / 1000.0);
    }
    timer->count = 0;
}

void ip_gpu_timer_free(ip_gpu_timer *timer) {
    for (int i = 0; i < IP_MAX_GPU_PHASES; i++) {
        if (timer->phases[i].start)
            cudaEventDestroy(timer->phases[i].start);
        if (timer->phases[i].end)
            cudaEventDestroy(timer->phases[i].end);
    }
}
