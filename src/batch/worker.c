// A worker takes inputs one by one. On the CPU it finishes each at once; with a lane it collects them into batches.
// The same thread reads a file and writes its result, so no image is ever handed from one thread to another.
#include "batch/crew.h"

#include "core/clock.h"
#include "cpu/process.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct worker {
    ip_crew *crew;
    int number;
    ip_workshop shop;
    ip_lane *lane, *unopened_lane;
    bool lane_prepared, lane_tried;
    size_t held;          // of the budget; it stays at its peak, as the arenas do
    size_t largest_image; // the host memory that the batch's most demanding image may need
    ip_error error;
} worker;

typedef struct input {
    ip_work request;
    int descriptor;
    size_t size;
    size_t memory; // what it needs alone, as far as that is known
} input;

static bool deliver(void *user, const ip_work *work, ip_error *error) {
    worker *self = user;
    const ip_schedule *schedule = self->crew->schedule;
    double start = ip_now();
    bool going = !self->crew->stopped && schedule->deliver(schedule->user, self->number, work, error);
    ip_timings_add(&self->shop.timings, "write", false, ip_now() - start);
    ip_arena_reset(&self->shop.scratch);
    return going;
}

static bool run_on_cpu(void *user, ip_work *work, ip_error *error) {
    worker *self = user;
    work->ran = (ip_ran){IP_RAN_NOWHERE};
    ip_cpu_process(&self->shop, work);
    return deliver(self, work, error);
}

static bool finish_batch(worker *self) {
    bool going = !self->lane || ip_lane_finish(self->lane, &self->error);
    ip_arena_reset(&self->shop.inputs);
    ip_plan_cache_trim(&self->shop.plans);
    self->largest_image = 0;
    return going;
}

static void free_arenas(worker *self) {
    ip_arena_free(&self->shop.inputs);
    ip_arena_free(&self->shop.scratch);
}

static bool fail_reading(ip_work *work) {
    return ip_fail(&work->error, IP_ERROR_INPUT, "cannot read: %s", strerror(errno));
}

static bool read_file(worker *self, const input *file, ip_work *work) {
    uint8_t *bytes = self->lane ? ip_lane_room(self->lane, file->size) : NULL;
    bytes = bytes ? bytes : ip_arena_take(&self->shop.inputs, file->size);
    if (!bytes)
        return ip_fail_memory(&work->error);
    double start = ip_now();
    size_t size = 0;
    while (size < file->size) {
        ssize_t got = pread(file->descriptor, bytes + size, file->size - size, (off_t)size);
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return fail_reading(work);
        size += got > 0 ? (size_t)got : 0;
    }
    ip_timings_add(&self->shop.timings, "read", false, ip_now() - start);
    work->input = (ip_bytes){bytes, size};
    return true;
}

static size_t memory_with(const worker *self, size_t for_image) {
    return ip_arena_footprint(ip_arena_used(&self->shop.inputs)) + ip_arena_footprint(for_image);
}

static bool hold_memory(worker *self, size_t for_image) {
    self->largest_image = ip_max_size(self->largest_image, for_image);
    return ip_budget_try(&self->crew->budget, &self->held, memory_with(self, self->largest_image));
}

// Reads the file and its header into `work`, which may fail. False means that there is too little memory for now.
static bool load(worker *self, input *file, ip_work *work) {
    *work = file->request;
    if (work->error.kind)
        return true;
    if (!hold_memory(self, file->size))
        return false;
    if ((file->descriptor >= 0 && !read_file(self, file, work)) || !ip_work_read_header(&self->shop, work))
        return true;
    // A plan that fails now may still succeed on what the decoder finds, so that is left to the executors.
    const ip_cached_plan *cached = ip_work_plan(&self->shop, work);
    ip_plan no_steps = {work->header.shape, work->header.shape, NULL, 0};
    work->error.kind = IP_ERROR_NONE;
    size_t memory = ip_cpu_process_memory(&self->shop, work, cached ? &cached->plan : &no_steps);
    file->memory = ip_max_size(file->memory, memory_with(self, memory));
    return hold_memory(self, memory);
}

static bool load_within_budget(worker *self, input *file, ip_work *work) {
    enum { HEADER_ALLOWANCE = 64 << 10 };
    while (!load(self, file, work)) {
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

static bool gpus_decode(const ip_work *work) {
    return work->header.format == IP_FORMAT_JPEG || work->header.format == IP_FORMAT_PNG;
}

// The time so far in phases that a GPU could not do for an image like this one.
static double host_seconds(const worker *self, const ip_work *work) {
    const ip_timings *timings = &self->shop.timings;
    const ip_encode_options *options = &self->shop.recipe->encode;
    bool encodes = (work->output_format == IP_FORMAT_JPEG && !options->progressive) ||
                   (work->output_format == IP_FORMAT_PNG && options->png_level == IP_PNG_FAST);
    return seconds_in(timings, "write") + (gpus_decode(work) ? 0 : seconds_in(timings, "decode")) +
           (encodes ? 0 : seconds_in(timings, "encode"));
}

static bool run_and_consider_gpus(worker *self, ip_work *work) {
    ip_shape shape = work->header.shape;
    ip_foresee_gpus(self->crew, gpus_decode(work) ? (uint64_t)shape.width * (uint64_t)shape.height : 0);
    double start = ip_now() - host_seconds(self, work);
    bool going = run_on_cpu(self, work, &self->error);
    ip_consider_gpus(self->crew, ip_now() - host_seconds(self, work) - start);
    return going;
}

static bool take_input(worker *self, size_t index) {
    const ip_schedule *schedule = self->crew->schedule;
    input file = {.request = {.index = index}, .descriptor = -1};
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
    return (!work.error.kind && ip_lane_add(self->lane, &work)) || deliver(self, &work, &self->error);
}

// Batches shrink towards the end of a job, so that the workers finish together.
static bool batch_is_due(const worker *self) {
    const ip_crew *crew = self->crew;
    if (!self->lane || ip_lane_count(self->lane) == 0 || ip_lane_is_full(self->lane))
        return true;
    size_t left = crew->schedule->count - ip_min_size(crew->next_index, crew->schedule->count);
    // A small batch of PNG files takes as long as a large one.
    if (crew->schedule->mostly_png)
        return (size_t)ip_lane_count(self->lane) * (size_t)crew->worker_count >= crew->schedule->count;
    return (size_t)ip_lane_count(self->lane) * (size_t)crew->worker_count > left;
}

// Arenas that one large image blew up, or that others wait for, go back between batches.
static void yield_memory(worker *self) {
    if (self->crew->budget.waiters == 0 && self->held <= self->crew->schedule->memory)
        return;
    free_arenas(self);
    ip_budget_release(&self->crew->budget, &self->held);
}

static void prepare_lane(worker *self) {
    double start = ip_now();
    self->lane_prepared = true;
    self->unopened_lane = ip_lane_new(self->crew->lane_pinned_bytes, &self->error);
    ip_timings_add(&self->shop.timings, "pin memory", false, ip_now() - start);
}

static bool open_lane(worker *self) {
    ip_crew *crew = self->crew;
    int gpu = self->number % crew->gpu_count;
    ip_lane_options options = {.device = crew->gpus[gpu],
                               .device_bytes = crew->lane_device_bytes[gpu],
                               .may_fall_back = crew->schedule->device.mode == IP_DEVICE_AUTO,
                               .first_batches = &crew->first_batches,
                               .shop = &self->shop,
                               .user = self,
                               .deliver = deliver,
                               .redo_on_cpu = run_on_cpu};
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

// Takes the next step towards a GPU, once one is asked for.
static bool follow_gpus(worker *self) {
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

static bool work_until_done(worker *self) {
    ip_crew *crew = self->crew;
    const ip_schedule *schedule = crew->schedule;
    if (!follow_gpus(self))
        return false;
    if (self->number >= crew->cpu_worker_count && !ip_wait_for_gpus(crew))
        return true;
    while (!crew->stopped && crew->next_index < schedule->count) {
        if (schedule->cancelled && *schedule->cancelled)
            return ip_fail(&self->error, IP_ERROR_CANCELLED, "interrupted");
        if (!follow_gpus(self))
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
    worker self = {.crew = crew,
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
