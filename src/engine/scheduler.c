#include "engine/crew.h"

#include <stdlib.h>
#include <string.h>

// With fewer batches in flight, reading, kernels and writing cannot all overlap.
enum { FEWEST_LANES_A_GPU = 3 };

typedef struct member {
    ip_crew *crew;
    int number;
    pthread_t thread;
} member;

static int cpu_worker_count(const ip_schedule *schedule) {
    return (int)ip_max_size(ip_min_size((size_t)schedule->threads, schedule->count), 1);
}

// In `auto`, a job whose inputs all start at once is over before a GPU could take any.
static bool may_use_gpus(const ip_schedule *schedule) {
    return schedule->device.mode == IP_DEVICE_GPU ||
           (schedule->device.mode == IP_DEVICE_AUTO && schedule->count > (size_t)schedule->threads);
}

static ip_gpu_state first_gpu_state(const ip_schedule *schedule) {
    if (!may_use_gpus(schedule))
        return IP_GPUS_UNUSED;
    return schedule->device.mode == IP_DEVICE_GPU || schedule->gpus_expected ? IP_GPUS_STARTING : IP_GPUS_UNTRIED;
}

int ip_worker_count(const ip_schedule *schedule) {
    if (!may_use_gpus(schedule))
        return cpu_worker_count(schedule);
    int lanes = ip_max(schedule->threads, FEWEST_LANES_A_GPU * ip_max(schedule->device.gpu_count, 1));
    return (int)ip_max_size(ip_min_size((size_t)lanes, schedule->count), 1);
}

void ip_crew_stop(ip_crew *crew, const ip_error *error) {
    pthread_mutex_lock(&crew->lock);
    if (!crew->stopped)
        crew->error = *error;
    crew->stopped = true;
    pthread_mutex_unlock(&crew->lock);
}

static void *run_member(void *argument) {
    const member *self = argument;
    ip_worker_run(self->crew, self->number);
    return NULL;
}

static void *run_gpu_starter(void *crew) {
    ip_start_gpus(crew);
    return NULL;
}

static bool spawn(ip_crew *crew, pthread_t *thread, void *(*run)(void *), void *argument) {
    int failure = pthread_create(thread, NULL, run, argument);
    if (failure) {
        ip_error error;
        ip_set_error(&error, IP_ERROR_MEMORY, "cannot start a thread: %s; try fewer with --threads", strerror(failure));
        ip_crew_stop(crew, &error);
    }
    return !failure;
}

// CUDA is only ever called on threads of the job's own, so the caller's current device stays as it is.
static void run_members(ip_crew *crew, member *members) {
    pthread_t starter;
    bool with_gpus = crew->gpu_state != IP_GPUS_UNUSED;
    if (with_gpus && !spawn(crew, &starter, run_gpu_starter, crew))
        return;
    int first = with_gpus ? 0 : 1, end = first;
    for (; end < crew->worker_count; end++) {
        members[end] = (member){.crew = crew, .number = end};
        if (!spawn(crew, &members[end].thread, run_member, &members[end]))
            break;
    }
    if (!with_gpus)
        ip_worker_run(crew, 0);
    for (int i = first; i < end; i++)
        pthread_join(members[i].thread, NULL);
    ip_forgo_gpus(crew);
    if (with_gpus)
        pthread_join(starter, NULL);
}

bool ip_schedule_run(const ip_schedule *schedule, ip_timings *timings, ip_error *error) {
    const char *gpus_after = getenv("IMGPIPE_GPU_AFTER");
    ip_crew crew = {.schedule = schedule,
                    .gpus_after = gpus_after ? strtoul(gpus_after, NULL, 10) : 0,
                    .worker_count = ip_worker_count(schedule),
                    .cpu_worker_count = schedule->device.mode == IP_DEVICE_GPU ? 0 : cpu_worker_count(schedule),
                    .lane_pinned_bytes = ip_lane_pinned_bytes(schedule),
                    .first_batches = PTHREAD_MUTEX_INITIALIZER,
                    .lock = PTHREAD_MUTEX_INITIALIZER,
                    .changed = PTHREAD_COND_INITIALIZER,
                    .timings = timings,
                    .gpu_state = first_gpu_state(schedule)};
    member *members = calloc((size_t)crew.worker_count, sizeof *members);
    if (!members)
        return ip_fail_memory(error);
    ip_budget_start(&crew.budget, schedule->memory);
    run_members(&crew, members);
    ip_budget_end(&crew.budget);
    pthread_cond_destroy(&crew.changed);
    pthread_mutex_destroy(&crew.lock);
    pthread_mutex_destroy(&crew.first_batches);
    free(members);
    if (crew.stopped)
        *error = crew.error;
    return !crew.stopped;
}
