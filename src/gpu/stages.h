// Runs plans on a batch of images that are already on the device, with no round trip to the host.
#pragma once

#include "gpu/queue.h"
#include "pipeline/plan.h"

IP_BEGIN_C

typedef struct ip_gpu_run {
    const ip_plan *plan;
    ip_image source; // never written

    ip_image target;                             // `source` again when the plan changes no pixel
    ip_measurement measurements[IP_MAX_REPORTS]; // in pinned memory, complete after the next ip_gpu_wait
} ip_gpu_run;

// For one image, without its source.
ip_gpu_need ip_gpu_stages_need(const ip_plan *plan);

// The same for an image whose plan an earlier one of the batch has too.
ip_gpu_need ip_gpu_stages_need_again(const ip_plan *plan);

// Enqueues up to IP_MAX_BATCH images, whose plans may differ. `timer` is optional.
struct ip_gpu_timer;
void ip_gpu_run_stages(ip_gpu_queue *queue, ip_gpu_run *runs, int count, struct ip_gpu_timer *timer);

IP_END_C
