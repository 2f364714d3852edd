// A launch takes every image of a batch whose next step is of its kind. The image with the most steps left chooses that
// kind, so plans that differ in the middle, as drawn ones do, meet again for the steps that they end with.
// All task records and constants go up in one copy beforehand, and all measurements come down in one afterwards.
#include "gpu/stages.h"

#include "gpu/timer.h"

#include <string.h>

enum { CONSTANT_ALIGNMENT = 16 };

// What the host keeps beside each task record.
typedef struct launches {
    const ip_step **steps;
    int *sizes; // tasks in each launch
    int count;
} launches;

typedef struct plan_sizes {
    size_t images[2];                    // targets alternate between two buffers
    size_t first_scratch, later_scratch; // of the first image with this plan, and of each other
    size_t measurements;
    size_t constants; // with assets that live only as long as the plan
    size_t lasting_assets;
} plan_sizes;

typedef struct image_state {
    void *buffers[2];
    void *scratch;
    int made;
    int steps_left;
    uint64_t *last_measurement;
    int twin; // the first image with the same plan, which holds the constants for both
    ip_task *last_task;
} image_state;

// Memory with the same layout on the host and on the device.
typedef struct mirror {
    uint8_t *host, *device;
    size_t used;
} mirror;

typedef struct batch {
    ip_gpu_queue *queue;
    ip_gpu_run *runs;
    image_state images[IP_MAX_BATCH];
    mirror upload, measurements;
    ip_task *tasks;
    int task_count;
    launches launches;
} batch;

static bool measures(const ip_step *step) {
    return step->operation->kind == IP_KIND_MEASURE;
}

static plan_sizes sizes_of(const ip_plan *plan) {
    plan_sizes sizes = {0};
    for (int i = 0, made = 0; i < plan->step_count; i++) {
        const ip_step *step = plan->steps[i];
        if (!measures(step)) {
            size_t *size = &sizes.images[made++ % 2];
            *size = ip_max_size(*size, ip_image_bytes(step->target));
        }
        sizes.first_scratch = ip_max_size(sizes.first_scratch, step->gpu_scratch_size);
        if (!step->operation->shares_gpu_scratch)
            sizes.later_scratch = ip_max_size(sizes.later_scratch, step->gpu_scratch_size);
        sizes.constants += ip_round_up(step->constants_size, CONSTANT_ALIGNMENT);
        *(plan->assets_serial != 0 ? &sizes.lasting_assets : &sizes.constants) += ip_gpu_rounded(step->asset.size);
        sizes.measurements += step->operation->measurement_words * sizeof(uint64_t);
    }
    return sizes;
}

static size_t record_bytes(size_t task_count) {
    return ip_round_up(task_count * sizeof(ip_task), CONSTANT_ALIGNMENT);
}

static size_t launch_bytes(size_t task_count) {
    return task_count * (sizeof(ip_step *) + sizeof(int));
}

static ip_gpu_need need_of(const ip_plan *plan, bool with_constants) {
    plan_sizes sizes = sizes_of(plan);
    size_t constants = with_constants ? sizes.constants : 0, assets = with_constants ? sizes.lasting_assets : 0;
    size_t steps = (size_t)plan->step_count;
    size_t mirrored = ip_gpu_rounded(record_bytes(steps) + constants) + ip_gpu_rounded(sizes.measurements);
    size_t scratch = with_constants ? sizes.first_scratch : sizes.later_scratch;
    size_t buffers = ip_gpu_rounded(sizes.images[0]) + ip_gpu_rounded(sizes.images[1]) + ip_gpu_rounded(scratch);
    return (ip_gpu_need){mirrored + buffers + assets, mirrored + ip_gpu_rounded(launch_bytes(steps))};
}

ip_gpu_need ip_gpu_stages_need(const ip_plan *plan) {
    return need_of(plan, true);
}

ip_gpu_need ip_gpu_stages_need_again(const ip_plan *plan) {
    return need_of(plan, false);
}

static const void *upload_bytes(mirror *upload, const void *bytes, size_t size) {
    size_t offset = upload->used;
    if (size)
        memcpy(upload->host + offset, bytes, size);
    upload->used += ip_round_up(size, CONSTANT_ALIGNMENT);
    return upload->device + offset;
}

static void make_room_for_assets(const batch *state, int count) {
    ip_gpu_queue *queue = state->queue;
    for (int i = 0; i < count; i++) {
        const ip_plan *plan = state->runs[i].plan;
        for (int k = 0; state->images[i].twin == i && k < plan->step_count; k++)
            if (plan->steps[k]->asset.size)
                ip_gpu_want_asset(&queue->assets, plan->steps[k]->asset, plan->assets_serial);
    }
    ip_gpu_make_room_for_assets(&queue->assets, queue->device_memory.capacity - queue->reserved_device_bytes);
}

static const void *upload_asset(batch *state, ip_bytes asset, double serial) {
    if (!asset.size)
        return NULL;
    if (serial == 0)
        return upload_bytes(&state->upload, asset.data, asset.size);
    ip_gpu_queue *queue = state->queue;
    uint8_t *end = queue->device_memory.base + queue->device_memory.capacity / IP_GPU_ALIGNMENT * IP_GPU_ALIGNMENT;
    bool is_new;
    uint8_t *device = end - ip_gpu_place_asset(&queue->assets, asset, serial, ip_gpu_rounded(asset.size), &is_new);
    if (is_new)
        ip_gpu_copy_up(queue, device, asset.data, asset.size);
    return device;
}

static void add_task(batch *state, int index, const ip_step *step) {
    ip_gpu_run *run = &state->runs[index];
    image_state *image = &state->images[index];
    ip_task *task = &state->tasks[state->task_count];
    state->launches.steps[state->task_count++] = step;

    *task = (ip_task){.source = run->target, .scratch = image->scratch};
    if (image->twin == index) {
        task->constants = upload_bytes(&state->upload, step->constants, step->constants_size);
        task->asset = upload_asset(state, step->asset, run->plan->assets_serial);
    } else {
        task->constants = state->images[image->twin].last_task->constants;
        task->asset = state->images[image->twin].last_task->asset;
    }
    if (measures(step)) {
        mirror *words = &state->measurements;
        image->last_measurement = (uint64_t *)(words->device + words->used);
        if (step->report_slot >= 0)
            run->measurements[step->report_slot] = (ip_measurement){(const uint64_t *)(words->host + words->used),
                                                                    step->source.channels, step->source.sample};
        words->used += step->operation->measurement_words * sizeof(uint64_t);
    } else {
        run->target = ip_image_at(image->buffers[image->made++ % 2], step->target);
    }
    task->target = run->target;
    task->measurement = image->last_measurement;
    image->last_task = task;
}

static bool share_a_launch(const ip_step *a, const ip_step *b) {
    return a->operation == b->operation && a->source.channels == b->source.channels && a->variant == b->variant;
}

static const ip_step *next_step(const batch *state, int index) {
    const ip_plan *plan = state->runs[index].plan;
    int left = state->images[index].steps_left;
    return left ? plan->steps[plan->step_count - left] : NULL;
}

// False when no step is left.
static bool add_launch(batch *state, int count) {
    int longest = 0, tasks_before = state->task_count;
    for (int i = 1; i < count; i++)
        longest = state->images[i].steps_left > state->images[longest].steps_left ? i : longest;
    const ip_step *leader = next_step(state, longest);
    if (!leader)
        return false;
    for (int i = 0; i < count; i++) {
        const ip_step *step = next_step(state, i);
        if (step && share_a_launch(leader, step)) {
            add_task(state, i, step);
            state->images[i].steps_left--;
        }
    }
    state->launches.sizes[state->launches.count++] = state->task_count - tasks_before;
    return true;
}

// False when there is nothing to do or the queue is short of memory.
static bool take_memory(batch *state, ip_gpu_queue *queue, int count) {
    size_t task_count = 0, constants = 0, measurements = 0;
    for (int i = 0; i < count; i++) {
        const ip_plan *plan = state->runs[i].plan;
        plan_sizes sizes = sizes_of(plan);
        image_state *image = &state->images[i];
        *image = (image_state){.buffers = {ip_gpu_take(queue, sizes.images[0]), ip_gpu_take(queue, sizes.images[1])},
                               .steps_left = plan->step_count};
        while (state->runs[image->twin].plan != plan)
            image->twin++;
        image->scratch = ip_gpu_take(queue, image->twin == i ? sizes.first_scratch : sizes.later_scratch);
        task_count += (size_t)plan->step_count;
        constants += image->twin == i ? sizes.constants : 0;
        measurements += sizes.measurements;
    }
    size_t records = record_bytes(task_count);
    state->upload =
        (mirror){ip_gpu_take_pinned(queue, records + constants), ip_gpu_take(queue, records + constants), records};
    state->measurements = (mirror){ip_gpu_take_pinned(queue, measurements), ip_gpu_take(queue, measurements), 0};
    state->tasks = (ip_task *)state->upload.host;
    const ip_step **steps = ip_gpu_take_pinned(queue, launch_bytes(task_count));
    if (queue->first_failure || task_count == 0)
        return false;
    state->launches = (launches){steps, (int *)(steps + task_count), 0};
    return true;
}

void ip_gpu_run_stages(ip_gpu_queue *queue, ip_gpu_run *runs, int count, ip_gpu_timer *timer) {
    batch state = {.queue = queue, .runs = runs};
    for (int i = 0; i < count; i++)
        runs[i].target = runs[i].source;
    if (!take_memory(&state, queue, count))
        return;
    make_room_for_assets(&state, count);
    while (add_launch(&state, count))
        continue;

    ip_gpu_send(queue, state.upload.device, state.upload.host, state.upload.used);
    ip_gpu_clear(queue, state.measurements.device, state.measurements.used);
    for (int i = 0, first = 0; i < state.launches.count; first += state.launches.sizes[i++]) {
        ip_launch launch = {.tasks = (const ip_task *)state.upload.device + first,
                            .host_tasks = state.tasks + first,
                            .steps = state.launches.steps + first,
                            .count = state.launches.sizes[i],
                            .multiprocessors = queue->multiprocessors,
                            .stream = queue->stream};
        ip_gpu_begin_phase(timer, queue, launch.steps[0]->label);
        launch.steps[0]->operation->gpu(&launch);
        ip_gpu_end_phase(timer, queue);
    }
    ip_gpu_fetch(queue, state.measurements.host, state.measurements.device, state.measurements.used);
}
