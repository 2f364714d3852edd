#include "engine/crew.h"

#include "core/clock.h"
#include "gpu/devices.h"

enum { MIB = 1 << 20 };
static const size_t MOST_PINNED_A_LANE = 16 * (size_t)MIB, LEAST_PINNED_A_LANE = 2 * (size_t)MIB;
static const size_t MOST_PINNED_FOR_LARGE_BATCHES = 64 * (size_t)MIB;
static const size_t MOST_DEVICE_BYTES_A_LANE = 768 * (size_t)MIB;

static void change_state(ip_crew *crew, ip_gpu_state from, ip_gpu_state to) {
    pthread_mutex_lock(&crew->lock);
    if (crew->gpu_state == from) {
        crew->gpu_state = to;
        pthread_cond_broadcast(&crew->changed);
    }
    pthread_mutex_unlock(&crew->lock);
}

static ip_gpu_state wait_for_state(ip_crew *crew, ip_gpu_state earliest) {
    pthread_mutex_lock(&crew->lock);
    while (crew->gpu_state < earliest)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
    return crew->gpu_state;
}

// Tests need a change of device that does not depend on the clock.
static void switch_by_count(ip_crew *crew) {
    if (crew->next_index < crew->gpus_after)
        return;
    change_state(crew, IP_GPUS_UNTRIED, IP_GPUS_STARTING);
    ip_wait_for_gpus(crew);
}

void ip_consider_gpus(ip_crew *crew, double seconds_for_gpus) {
    if (crew->gpus_after)
        switch_by_count(crew);
    if (crew->gpus_after || crew->gpu_state != IP_GPUS_UNTRIED)
        return;
    pthread_mutex_lock(&crew->lock);
    crew->seconds_for_gpus += seconds_for_gpus;
    size_t done = ++crew->done_on_cpu, workers = (size_t)crew->cpu_worker_count;
    double left = (double)(crew->schedule->count - ip_min_size(done + workers, crew->schedule->count));
    double spared = crew->seconds_for_gpus / (double)done * left / (double)workers;
    pthread_mutex_unlock(&crew->lock);
    // Each worker's first image is slow with cold memory, so early estimates must clear a higher bar.
    if (spared > IP_WORTH_A_GPU_SECONDS * (done > 3 * workers ? 1 : 3))
        change_state(crew, IP_GPUS_UNTRIED, IP_GPUS_STARTING);
}

bool ip_works_while_gpus_start(const ip_crew *crew, int worker) {
    return worker < crew->cpu_worker_count - (crew->cpu_worker_count + 2) / 4;
}

void ip_forgo_gpus(ip_crew *crew) {
    change_state(crew, IP_GPUS_UNTRIED, IP_GPUS_UNUSED);
}

bool ip_wait_for_gpus(ip_crew *crew) {
    return wait_for_state(crew, IP_GPUS_READY) == IP_GPUS_READY;
}

static int list_gpus(const ip_device_choice *choice, int *gpus, ip_error *error) {
    for (int i = 0; i < choice->gpu_count; i++)
        gpus[i] = choice->gpus[i];
    if (choice->gpu_count)
        return choice->gpu_count;
    int visible = ip_min(ip_gpu_count(error), IP_MAX_GPUS);
    if (visible && choice->local_rank >= 0) {
        gpus[0] = choice->local_rank % visible;
        return 1;
    }
    for (int i = 0; i < visible; i++)
        gpus[i] = i;
    return visible;
}

typedef struct start {
    pthread_t thread;
    bool has_thread, started;
    int device;
    size_t free_bytes;
    ip_error error;
} start;

static void *start_one(void *argument) {
    start *gpu = argument;
    gpu->started = ip_gpu_start(gpu->device, &gpu->free_bytes, &gpu->error);
    return NULL;
}

// Side by side, because each takes a good part of a second. A GPU that was named must work; any other may be left out.
static bool start_all(ip_crew *crew, const int *gpus, int count, ip_error *error) {
    start starts[IP_MAX_GPUS];
    for (int i = 0; i < count; i++) {
        starts[i] = (start){.device = gpus[i]};
        starts[i].has_thread = i > 0 && pthread_create(&starts[i].thread, NULL, start_one, &starts[i]) == 0;
    }
    size_t lanes_a_gpu = ip_divide_up((size_t)crew->worker_count, (size_t)count);
    for (int i = 0; i < count; i++) {
        if (starts[i].has_thread)
            pthread_join(starts[i].thread, NULL);
        else
            start_one(&starts[i]);
        if (!starts[i].started) {
            *error = starts[i].error;
            continue;
        }
        crew->lane_device_bytes[crew->gpu_count] =
            ip_min_size(starts[i].free_bytes / 2 / lanes_a_gpu, MOST_DEVICE_BYTES_A_LANE);
        crew->gpus[crew->gpu_count++] = gpus[i];
    }
    return crew->gpu_count >= ip_max(crew->schedule->device.gpu_count, 1);
}

size_t ip_lane_pinned_bytes(const ip_schedule *schedule) {
    size_t workers = (size_t)ip_worker_count(schedule);
    size_t share = schedule->memory / 3 / workers / LEAST_PINNED_A_LANE * LEAST_PINNED_A_LANE;
    return ip_min_size(ip_max_size(share, LEAST_PINNED_A_LANE),
                       schedule->large_batches ? MOST_PINNED_FOR_LARGE_BATCHES : MOST_PINNED_A_LANE);
}

void ip_start_gpus(ip_crew *crew) {
    if (wait_for_state(crew, IP_GPUS_STARTING) != IP_GPUS_STARTING)
        return;
    double began = ip_now();
    ip_error error;
    int gpus[IP_MAX_GPUS];
    int count = list_gpus(&crew->schedule->device, gpus, &error);
    if (count > 0)
        ip_budget_set_aside(&crew->budget, (size_t)crew->worker_count * crew->lane_pinned_bytes);
    bool ready = count > 0 && start_all(crew, gpus, count, &error);
    if (ready) {
        pthread_mutex_lock(&crew->lock);
        ip_timings_add(crew->timings, "start CUDA", false, ip_now() - began);
        pthread_mutex_unlock(&crew->lock);
    } else if (crew->schedule->device.mode == IP_DEVICE_GPU) {
        ip_prefix_error(&error, "no GPU can be used: ");
        ip_crew_stop(crew, &error);
    }
    change_state(crew, IP_GPUS_STARTING, ready ? IP_GPUS_READY : IP_GPUS_UNUSED);
}
