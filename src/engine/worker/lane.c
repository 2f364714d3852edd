#include "engine/worker/lane.h"

#include "core/clock.h"
#include "gpu/codec_table.h"

enum { MIB = 1 << 20 };
static const size_t MOST_PINNED_A_LANE = 16 * (size_t)MIB, LEAST_PINNED_A_LANE = 2 * (size_t)MIB;
static const size_t MOST_PINNED_FOR_LARGE_BATCHES = 64 * (size_t)MIB;
static const size_t MOST_DEVICE_BYTES_A_LANE = 768 * (size_t)MIB;

// Batches are closed so that this many fit a fixed amount of GPU memory at once.
enum { BATCHES_A_POOL = 4 };

static bool needs_large_batches(const ip_feed *feed) {
    const ip_gpu_codec *codec = ip_gpu_codec_of(feed->usual_format);
    return codec && codec->decodes_in_large_batches;
}

static size_t pinned_bytes(const ip_crew *crew, bool for_large_batches) {
    int workers = ip_max(ip_workers_wanted(crew), crew->options.gpu_memory ? crew->options.threads : 0);
    size_t share = crew->options.memory / 3 / (size_t)ip_max(workers, 1) / LEAST_PINNED_A_LANE * LEAST_PINNED_A_LANE;
    return ip_min_size(ip_max_size(share, LEAST_PINNED_A_LANE),
                       for_large_batches ? MOST_PINNED_FOR_LARGE_BATCHES : MOST_PINNED_A_LANE);
}

static size_t device_bytes(const ip_crew *crew, const ip_started_gpu *gpu) {
    size_t lanes = ip_divide_up((size_t)ip_workers_wanted(crew), (size_t)crew->gpus.count);
    return ip_min_size(gpu->pool ? crew->options.gpu_memory / BATCHES_A_POOL : gpu->free_bytes / 2 / lanes,
                       MOST_DEVICE_BYTES_A_LANE);
}

// The others wait, because CUDA starts more slowly when it has to share its cores.
static bool works_while_gpus_start(const ip_crew *crew, int worker) {
    int threads = crew->options.threads;
    return crew->options.device.mode == IP_DEVICE_AUTO && worker < threads - (threads + 2) / 4;
}

static bool open_lane(ip_worker_lane *lane, ip_crew *crew, int worker, ip_lane_options options) {
    const ip_started_gpu *gpu = &crew->gpus.started[worker % crew->gpus.count];
    options.device = gpu->device;
    options.pool = gpu->pool;
    options.device_bytes = device_bytes(crew, gpu);
    options.first_batches = &crew->first_batches;
    options.may_fall_back = crew->options.device.mode == IP_DEVICE_AUTO;
    double start = ip_now();
    bool opened = lane->unopened && ip_lane_open(lane->unopened, &options, &lane->error);
    ip_timings_add(&options.shop->timings, "pin memory", false, ip_now() - start);
    return opened;
}

void ip_worker_lane_follow(ip_worker_lane *lane, ip_crew *crew, int worker, const ip_feed *feed,
                           ip_lane_options client) {
    ip_gpu_state state = crew->gpus.state;
    if (lane->tried || state == IP_GPUS_UNTRIED)
        return;
    if (!lane->prepared && state != IP_GPUS_UNUSED) {
        double start = ip_now();
        lane->prepared = true;
        lane->pinned_bytes = pinned_bytes(crew, needs_large_batches(feed));
        lane->unopened = ip_lane_new(lane->pinned_bytes, &lane->error);
        ip_timings_add(&client.shop->timings, "pin memory", false, ip_now() - start);
    }
    if (state == IP_GPUS_STARTING && works_while_gpus_start(crew, worker))
        return;
    lane->tried = true;
    if (!ip_gpus_wait(&crew->gpus)) {
        lane->error = crew->gpus.error;
        ip_prefix_error(&lane->error, "no GPU can be used: ");
    } else if (open_lane(lane, crew, worker, client)) {
        ip_budget_set_aside(&crew->budget, lane->pinned_bytes);
        lane->open = lane->unopened;
        lane->unopened = NULL;
    }
    lane->error.kind = IP_ERROR_DEVICE;
    ip_lane_close(lane->unopened);
    lane->unopened = NULL;
}

// Pinning takes as long as several batches, or as several large copies from ordinary memory.
static bool is_worth_widening(const ip_lane *lane, const ip_crew *crew, const ip_feed *feed) {
    enum { OVERFLOWS = 8, CRAMPED_BATCHES = 2, FILES_A_WORKER = 256 };
    return ip_lane_overflows(lane) >= OVERFLOWS ||
           (ip_lane_cramped_batches(lane) >= CRAMPED_BATCHES &&
            ip_feed_left(feed) >= FILES_A_WORKER * (size_t)ip_workers_wanted(crew));
}

void ip_worker_lane_fit(ip_worker_lane *lane, ip_crew *crew, const ip_feed *feed) {
    if (!lane->open || lane->widened || !is_worth_widening(lane->open, crew, feed))
        return;
    lane->widened = true;
    size_t wanted = pinned_bytes(crew, true);
    if (wanted >= 2 * lane->pinned_bytes && ip_lane_widen(lane->open, wanted))
        ip_budget_set_aside(&crew->budget, wanted);
}

void ip_worker_lane_give_up(ip_worker_lane *lane, ip_crew *crew, const ip_error *cause) {
    lane->error = *cause;
    ip_lane_close(lane->open);
    lane->open = NULL;
    pthread_mutex_lock(&crew->lock);
    if (!crew->gpu_failure.kind)
        crew->gpu_failure = lane->error;
    pthread_mutex_unlock(&crew->lock);
}

void ip_worker_lane_close(ip_worker_lane *lane, const ip_crew *crew) {
    if (!crew->options.ends_process)
        ip_lane_close(lane->open);
    ip_lane_close(lane->unopened);
}
