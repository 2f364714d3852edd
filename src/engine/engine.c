#include "engine/engine.h"

#include "engine/worker/worker.h"
#include "gpu/codec_table.h"
#include "os/machine.h"

#include <stdlib.h>

// A worker's input, and what its sink may need for an output: the file, its folder and the file that it replaces.
enum { DESCRIPTORS_A_WORKER = 4, DESCRIPTORS_FOR_THE_CLIENT = 8, DESCRIPTORS_FOR_CUDA = 64 };

typedef struct member {
    ip_worker worker;
    pthread_t thread;
    struct member *earlier;
} member;

struct ip_engine {
    ip_crew crew;
    pthread_mutex_t hiring;
    member *latest;
    int member_count;
    ip_worker *stand_in; // works on the client's thread, where no other can be started
};

static void *run_member(void *argument) {
    ip_worker *worker = argument;
    while (ip_worker_serve(worker)) {
    }
    ip_worker_end(worker);
    return NULL;
}

static bool hire_one(ip_engine *engine) {
    member *hired = malloc(sizeof *hired);
    if (!hired)
        return false;
    ip_worker_start(&hired->worker, &engine->crew, engine->member_count);
    if (pthread_create(&hired->thread, NULL, run_member, &hired->worker) != 0) {
        free(hired);
        return false;
    }
    hired->earlier = engine->latest;
    engine->latest = hired;
    engine->member_count++;
    return true;
}

// A thread that the machine refuses only makes the crew smaller.
static void hire(void *user) {
    ip_engine *engine = user;
    pthread_mutex_lock(&engine->hiring);
    while (engine->member_count < ip_workers_wanted(&engine->crew) && hire_one(engine)) {
    }
    while (engine->member_count == 0 && engine->crew.feeds.tickets > 0)
        ip_worker_serve(engine->stand_in);
    pthread_mutex_unlock(&engine->hiring);
}

// Where descriptors are scarce, `auto` leaves them to the files.
static void fit_to_descriptors(ip_crew *crew) {
    ip_device_choice *device = &crew->options.device;
    int spare = ip_spare_descriptors() - DESCRIPTORS_FOR_THE_CLIENT;
    if (device->mode == IP_DEVICE_AUTO && spare < DESCRIPTORS_FOR_CUDA + DESCRIPTORS_A_WORKER * IP_FEWEST_LANES_A_GPU)
        device->mode = IP_DEVICE_CPU;
    spare -= device->mode == IP_DEVICE_CPU ? 0 : DESCRIPTORS_FOR_CUDA;
    int lanes = device->mode == IP_DEVICE_CPU ? 0 : IP_FEWEST_LANES_A_GPU * IP_MAX_GPUS;
    crew->most_workers = ip_clamp(spare / DESCRIPTORS_A_WORKER, 1, ip_max(crew->options.threads, lanes));
}

ip_engine *ip_engine_open(const ip_engine_options *options, ip_error *error) {
    ip_engine *engine = calloc(1, sizeof *engine);
    ip_worker *stand_in = engine ? malloc(sizeof *stand_in) : NULL;
    if (!stand_in) {
        free(engine);
        (void)ip_fail_memory(error);
        return NULL;
    }
    ip_crew *crew = &engine->crew;
    const char *gpus_after = getenv("IMGPIPE_GPU_AFTER");
    crew->options = *options;
    crew->hire = hire;
    crew->engine = engine;
    crew->gpus_after = gpus_after ? strtoul(gpus_after, NULL, 10) : 0;
    fit_to_descriptors(crew);
    pthread_mutex_init(&engine->hiring, NULL);
    pthread_mutex_init(&crew->first_batches, NULL);
    pthread_mutex_init(&crew->lock, NULL);
    ip_feed_queue_start(&crew->feeds);
    ip_budget_start(&crew->budget, options->memory - ip_warm_memory(options));
    ip_worker_start(engine->stand_in = stand_in, crew, 0);
    stand_in->stands_in = true;
    crew->gpus =
        (ip_gpus){.choice = crew->options.device, .pool_bytes = options->gpu_memory, .on_ready = hire, .user = engine};
    ip_gpus_prepare(&crew->gpus);
    if (options->device.mode == IP_DEVICE_GPU || options->gpu_memory)
        ip_gpus_ask(&crew->gpus);
    return engine;
}

int ip_engine_gpu(ip_engine *engine, ip_error *error) {
    ip_gpus *gpus = &engine->crew.gpus;
    if (ip_gpus_wait(gpus))
        return gpus->started[0].device;
    *error = gpus->error;
    return -1;
}

int ip_engine_most_workers(const ip_engine *engine) {
    return engine->crew.most_workers;
}

bool ip_engine_expect(ip_engine *engine, size_t count, const ip_header *sample) {
    ip_crew *crew = &engine->crew;
    bool for_gpus = sample && ip_gpu_codec_of(sample->format);
    int threads = crew->options.threads;
    pthread_mutex_lock(&crew->lock);
    ip_forecast_guess(&crew->forecast, for_gpus ? (uint64_t)sample->shape.width * (uint64_t)sample->shape.height : 0);
    bool wanted = ip_forecast_wants_gpus(&crew->forecast, count - ip_min_size(count, (size_t)threads), threads);
    pthread_mutex_unlock(&crew->lock);
    if (wanted)
        ip_gpus_ask(&crew->gpus);
    return crew->gpus.state == IP_GPUS_UNTRIED;
}

void ip_engine_submit(ip_engine *engine, ip_feed *feed) {
    ip_crew *crew = &engine->crew;
    bool in_lanes = feed->even_shares && crew->gpus.state == IP_GPUS_READY;
    ip_feed_add(&crew->feeds, feed, in_lanes ? ip_max(crew->options.threads, IP_FEWEST_LANES_A_GPU) : 0);
    hire(engine);
}

bool ip_engine_wait(ip_engine *engine, ip_feed *feed, ip_error *error) {
    return ip_feed_wait(&engine->crew.feeds, feed, error);
}

void ip_engine_close(ip_engine *engine, ip_engine_totals *totals) {
    if (!engine)
        return;
    ip_crew *crew = &engine->crew;
    ip_engine_totals found = {0};
    ip_gpus_stop_starting(&crew->gpus);
    ip_feed_queue_close(&crew->feeds);
    if (crew->gpus.state == IP_GPUS_READY)
        ip_timings_add(&found.timings, "start CUDA", false, crew->gpus.start_seconds);
    for (member *ended; (ended = engine->latest); free(ended)) {
        pthread_join(ended->thread, NULL);
        ip_timings_merge(&found.timings, &ended->worker.shop.timings);
        engine->latest = ended->earlier;
    }
    ip_worker_end(engine->stand_in);
    ip_timings_merge(&found.timings, &engine->stand_in->shop.timings);
    found.gpu_failure = crew->gpu_failure;
    if (totals)
        *totals = found;

    ip_gpus_free(&crew->gpus);
    ip_budget_end(&crew->budget);
    ip_feed_queue_end(&crew->feeds);
    pthread_mutex_destroy(&crew->lock);
    pthread_mutex_destroy(&crew->first_batches);
    pthread_mutex_destroy(&engine->hiring);
    free(engine->stand_in);
    free(engine);
}
