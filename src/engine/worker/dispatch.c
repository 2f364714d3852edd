#include "engine/worker/dispatch.h"

#include "core/clock.h"
#include "cpu/process.h"
#include "gpu/codec_table.h"
#include "work/outputs.h"

static bool deliver(void *user, ip_work *work, ip_error *error) {
    ip_worker *self = user;
    const ip_sink *sink = &self->feed->sink;
    double start = ip_now();
    bool going = !self->feed->stopped && ip_outputs_list(self->shop.recipe, work, &self->shop.scratch, error) &&
                 (!sink->tensor || ip_lane_complete_entry(self->lane.open, work, error)) &&
                 sink->deliver(sink->user, self->number, work, error);
    ip_timings_add(&self->shop.timings, "write", false, ip_now() - start);
    ip_shelf_finish(&self->feed->shelf, work);
    ip_arena_reset(&self->shop.scratch);
    return going;
}

static bool process(ip_worker *self, ip_work *work, ip_cpu_seconds *seconds, ip_error *error) {
    *seconds = ip_cpu_process(&self->shop, work, self->feed->cancelled);
    for (const ip_work *output = work; output; output = output->next_output)
        if (output->error.kind == IP_ERROR_CANCELLED)
            return ip_feed_check_cancelled(self->feed, error);
    return true;
}

// What the CPU has yet to encode of a batch may take minutes.
static bool deliver_from_lane(void *user, ip_work *work, ip_error *error) {
    const ip_worker *self = user;
    return deliver(user, work, error) && ip_feed_check_cancelled(self->feed, error);
}

// The header is read anew, since a decoder on the host may have changed it.
static bool redo_on_cpu(void *user, ip_work *work, ip_error *error) {
    ip_worker *self = user;
    ip_cpu_seconds seconds;
    work->ran = (ip_ran){IP_RAN_NOWHERE};
    work->error.kind = IP_ERROR_NONE;
    work->next_output = NULL;
    return (!ip_work_read_header(&self->shop, work) || process(self, work, &seconds, error)) &&
           deliver(self, work, error);
}

bool ip_worker_follow_gpus(ip_worker *self) {
    ip_lane_options client = {
        .shop = &self->shop, .user = self, .deliver = deliver_from_lane, .redo_on_cpu = redo_on_cpu};
    ip_worker_lane_follow(&self->lane, self->crew, self->number, self->feed, client);
    if (self->lane.open)
        ip_lane_aim(self->lane.open, self->feed->sink.tensor);
    else if (self->crew->options.device.mode == IP_DEVICE_GPU || self->feed->sink.tensor)
        return ip_fail(&self->error, IP_ERROR_DEVICE, "%s", self->lane.error.message);
    return true;
}

static double seconds_for_gpus(ip_worker *self, const ip_work *work, const ip_cpu_seconds *seconds) {
    bool made = false;
    double encoding = 0;
    for (const ip_work *output = work; output; output = output->next_output) {
        made |= !output->error.kind;
        if (!output->error.kind && ip_gpu_would_encode(&self->shop, output))
            encoding += seconds->encode[output->output_number];
    }
    return made ? seconds->stages + (ip_gpu_would_decode(&self->shop, work) ? seconds->decode : 0) + encoding : 0;
}

static void consider_gpus(ip_worker *self, const ip_work *work, const ip_cpu_seconds *seconds) {
    ip_crew *crew = self->crew;
    // Tests need a change of device that does not depend on the clock.
    if (crew->gpus_after && self->feed->next_index >= crew->gpus_after) {
        ip_gpus_ask(&crew->gpus);
        ip_gpus_wait(&crew->gpus);
    }
    if (crew->gpus_after || crew->gpus.state != IP_GPUS_UNTRIED)
        return;
    double spared = seconds_for_gpus(self, work, seconds);
    pthread_mutex_lock(&crew->lock);
    ip_forecast_measure(&crew->forecast, spared);
    bool wanted = ip_forecast_wants_gpus(&crew->forecast, ip_feed_left(self->feed), crew->options.threads);
    pthread_mutex_unlock(&crew->lock);
    if (wanted)
        ip_gpus_ask(&crew->gpus);
}

static bool run_on_cpu(ip_worker *self, ip_work *work) {
    ip_cpu_seconds seconds;
    if (!process(self, work, &seconds, &self->error))
        return false;
    consider_gpus(self, work, &seconds);
    return deliver(self, work, &self->error);
}

static bool add_to_lane(ip_worker *self, ip_work *work, ip_turn turn) {
    double seconds;
    ip_lane_patience patience = ip_patience_for(&self->experience, self->crew, self->feed, turn);
    ip_lane_answer answer = ip_lane_add(self->lane.open, work, patience, &seconds);
    if (turn != IP_LATER_TURN)
        ip_experience_add(&self->experience, seconds);
    if (answer == IP_LANE_TOO_SLOW)
        return ip_backlog_add(&self->feed->backlog,
                              (ip_put_off){work->index, work->input.size, seconds, work->header.format}) ||
               ip_fail_memory(&self->error);
    return answer == IP_LANE_ADDED || deliver(self, work, &self->error);
}

bool ip_worker_run(ip_worker *self, ip_work *work, ip_turn turn) {
    if (work->error.kind)
        return deliver(self, work, &self->error);
    return self->lane.open ? add_to_lane(self, work, turn) : run_on_cpu(self, work);
}

bool ip_worker_finish_batch(ip_worker *self) {
    ip_lane *lane = self->lane.open;
    bool going = !lane || ip_lane_finish(lane, &self->error);
    if (lane && ip_lane_failure(lane))
        ip_worker_lane_give_up(&self->lane, self->crew, ip_lane_failure(lane));
    ip_arena_reset(&self->shop.inputs);
    ip_plan_cache_trim(&self->shop.plans);
    self->largest_image = 0;
    return going;
}
