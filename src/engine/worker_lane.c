#include "engine/worker.h"

#include "core/clock.h"

static void prepare_lane(ip_worker *self) {
    double start = ip_now();
    self->lane_prepared = true;
    self->unopened_lane = ip_lane_new(self->crew->lane_pinned_bytes, &self->error);
    ip_timings_add(&self->shop.timings, "pin memory", false, ip_now() - start);
}

static bool open_lane(ip_worker *self) {
    ip_crew *crew = self->crew;
    int gpu = self->number % crew->gpu_count;
    ip_lane_options options = {.device = crew->gpus[gpu],
                               .device_bytes = crew->lane_device_bytes[gpu],
                               .may_fall_back = crew->schedule->device.mode == IP_DEVICE_AUTO,
                               .first_batches = &crew->first_batches,
                               .shop = &self->shop,
                               .user = self,
                               .deliver = ip_worker_deliver,
                               .redo_on_cpu = ip_worker_run_on_cpu};
    double start = ip_now();
    self->lane_tried = true;
    if (self->unopened_lane && ip_lane_open(self->unopened_lane, &options, &self->error))
        self->lane = self->unopened_lane;
    else
        ip_lane_close(self->unopened_lane);
    self->unopened_lane = NULL;
    ip_timings_add(&self->shop.timings, "pin memory", false, ip_now() - start);
    if (!self->lane && !options.may_fall_back)
        self->error.kind = IP_ERROR_DEVICE;
    return self->lane || options.may_fall_back;
}

bool ip_worker_follow_gpus(ip_worker *self) {
    ip_gpu_state state = self->crew->gpu_state;
    if (self->lane_tried || state == IP_GPUS_UNTRIED)
        return true;
    if (!self->lane_prepared && state != IP_GPUS_UNUSED)
        prepare_lane(self);
    if (state == IP_GPUS_STARTING && ip_works_while_gpus_start(self->crew, self->number))
        return true;
    if (ip_wait_for_gpus(self->crew))
        return open_lane(self);
    self->lane_tried = true;
    ip_lane_close(self->unopened_lane);
    self->unopened_lane = NULL;
    return true;
}
