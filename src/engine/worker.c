// A worker takes inputs one by one. On the CPU it finishes each at once; with a lane it collects them into batches.
// The same thread reads a file and writes its result, so no image is ever handed from one thread to another.
#include "engine/worker.h"

#include "core/clock.h"
#include "cpu/process.h"

#include <string.h>
#include <unistd.h>

bool ip_worker_deliver(void *user, const ip_work *work, ip_error *error) {
    ip_worker *self = user;
    const ip_schedule *schedule = self->crew->schedule;
    double start = ip_now();
    bool going = !self->crew->stopped && schedule->deliver(schedule->user, self->number, work, error);
    ip_timings_add(&self->shop.timings, "write", false, ip_now() - start);
    ip_arena_reset(&self->shop.scratch);
    return going;
}

bool ip_worker_run_on_cpu(void *user, ip_work *work, ip_error *error) {
    ip_worker *self = user;
    work->ran = (ip_ran){IP_RAN_NOWHERE};
    ip_cpu_process(&self->shop, work);
    return ip_worker_deliver(self, work, error);
}

static bool finish_batch(ip_worker *self) {
    bool going = !self->lane || ip_lane_finish(self->lane, &self->error);
    ip_arena_reset(&self->shop.inputs);
    ip_plan_cache_trim(&self->shop.plans);
    self->largest_image = 0;
    return going;
}

static void free_arenas(ip_worker *self) {
    ip_arena_free(&self->shop.inputs);
    ip_arena_free(&self->shop.scratch);
}

static bool load_within_budget(ip_worker *self, ip_opened_input *file, ip_work *work) {
    enum { HEADER_ALLOWANCE = 64 << 10 };
    while (!ip_worker_load(self, file, work)) {
        if (!finish_batch(self))
            return false;
        free_arenas(self);
        ip_budget_wait(&self->crew->budget, &self->held, file->memory + HEADER_ALLOWANCE);
    }
    return true;
}

static double seconds_in(const ip_timings *timings, const char *phase) {
    for (int i = 0; i < timings->count; i++)
        if (strcmp(timings->entries[i].name, phase) == 0)
            return timings->entries[i].seconds;
    return 0;
}

// The time so far in phases that a GPU could not do for an image like this one.
static double host_seconds(const ip_worker *self, const ip_work *work) {
    const ip_timings *timings = &self->shop.timings;
    const ip_encode_options *options = &self->shop.recipe->encode;
    bool encodes = (work->output_format == IP_FORMAT_JPEG && !options->progressive) ||
                   (work->output_format == IP_FORMAT_PNG && options->png_level == IP_PNG_FAST);
    bool decodes = ip_gpus_decode(work->header.format);
    return seconds_in(timings, "write") + (decodes ? 0 : seconds_in(timings, "decode")) +
           (encodes ? 0 : seconds_in(timings, "encode"));
}

static bool run_and_consider_gpus(ip_worker *self, ip_work *work) {
    double start = ip_now() - host_seconds(self, work);
    bool going = ip_worker_run_on_cpu(self, work, &self->error);
    ip_consider_gpus(self->crew, ip_now() - host_seconds(self, work) - start);
    return going;
}

static bool take_input(ip_worker *self, size_t index) {
    const ip_schedule *schedule = self->crew->schedule;
    ip_opened_input file = {.request = {.index = index}, .descriptor = -1};
    schedule->open(schedule->user, self->number, &file.request, &file.descriptor);
    file.size = file.descriptor >= 0 ? file.request.input.size : 0;
    file.memory = ip_arena_footprint(file.size);

    ip_work work;
    bool going = load_within_budget(self, &file, &work);
    if (file.descriptor >= 0)
        close(file.descriptor);
    if (!going)
        return false;
    if (!work.error.kind && !self->lane)
        return run_and_consider_gpus(self, &work);
    return (!work.error.kind && ip_lane_add(self->lane, &work)) || ip_worker_deliver(self, &work, &self->error);
}

// Batches that may be small shrink towards the end of a job, so that the workers finish together.
static bool batch_is_due(const ip_worker *self) {
    const ip_crew *crew = self->crew;
    if (!self->lane || ip_lane_count(self->lane) == 0 || ip_lane_is_full(self->lane))
        return true;
    size_t total = crew->schedule->count, round = (size_t)ip_lane_count(self->lane) * (size_t)crew->worker_count;
    return crew->schedule->large_batches ? round >= total : round > total - ip_min_size(crew->next_index, total);
}

// Arenas that one large image blew up, or that others wait for, go back between batches.
static void yield_memory(ip_worker *self) {
    if (self->crew->budget.waiters == 0 && self->held <= self->crew->schedule->memory)
        return;
    free_arenas(self);
    ip_budget_release(&self->crew->budget, &self->held);
}

static bool work_until_done(ip_worker *self) {
    ip_crew *crew = self->crew;
    const ip_schedule *schedule = crew->schedule;
    if (!ip_worker_follow_gpus(self))
        return false;
    if (self->number >= crew->cpu_worker_count && !ip_wait_for_gpus(crew))
        return true;
    while (!crew->stopped && crew->next_index < schedule->count) {
        if (schedule->cancelled && *schedule->cancelled)
            return ip_fail(&self->error, IP_ERROR_CANCELLED, "interrupted");
        if (!ip_worker_follow_gpus(self))
            return false;
        size_t index = crew->next_index++;
        if (index < schedule->count && !take_input(self, index))
            return false;
        if (batch_is_due(self)) {
            if (!finish_batch(self))
                return false;
            yield_memory(self);
        }
    }
    return crew->stopped || finish_batch(self);
}

void ip_worker_run(ip_crew *crew, int number) {
    const ip_schedule *schedule = crew->schedule;
    ip_worker self = {.crew = crew,
                      .number = number,
                      .shop = {.recipe = schedule->recipe,
                               .threads = ip_max(schedule->threads / crew->worker_count, 1),
                               .plans = {.recipe = schedule->recipe}}};
    if (!work_until_done(&self))
        ip_crew_stop(crew, &self.error);
    ip_forgo_gpus(crew);
    // Freeing a lane's memory stalls the lanes that are still at work.
    if (!schedule->ends_process || crew->stopped)
        ip_lane_close(self.lane);
    ip_lane_close(self.unopened_lane);
    free_arenas(&self);
    ip_arena_free(&self.shop.plans.arena);
    ip_budget_release(&crew->budget, &self.held);

    pthread_mutex_lock(&crew->lock);
    ip_timings_merge(crew->timings, &self.shop.timings);
    pthread_mutex_unlock(&crew->lock);
}
