#include "gpu/lane.h"

#include "gpu/batch.h"

#include <stdlib.h>

// For task records, constants, tables and measurements. It grows when one image needs more.
enum { DESCRIPTOR_BYTES = (2 << 20) - IP_GPU_ALIGNMENT };

// More would only leave the processor's caches, and make the lanes finish further apart.
enum { QUICK_BATCH_BYTES = 8 << 20 };

// About what such a batch takes.
static const double SLOW_SECONDS = 0.001;

bool ip_gpu_start(int device, size_t *free_bytes, ip_error *error) {
    ip_gpu_queue queue;
    if (!ip_gpu_queue_open(&queue, device, error))
        return false;
    *free_bytes = ip_gpu_free_memory();
    ip_gpu_queue_close(&queue);
    return true;
}

ip_lane *ip_lane_new(size_t staging_bytes, ip_error *error) {
    ip_lane *lane = calloc(1, sizeof *lane);
    if (!lane) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    if (ip_gpu_fault_in(&lane->staging, staging_bytes - IP_GPU_ALIGNMENT, error))
        return lane;
    free(lane);
    return NULL;
}

bool ip_lane_open(ip_lane *lane, const ip_lane_options *options, ip_error *error) {
    lane->options = *options;
    lane->timer = options->shop->recipe->timed ? &lane->timer_events : NULL;
    return ip_gpu_queue_open(&lane->queue, options->device, error) && ip_gpu_register(&lane->staging, error);
}

void ip_lane_close(ip_lane *lane) {
    if (!lane)
        return;
    ip_lane_settle(lane);
    ip_gpu_queue_close(&lane->queue);
    ip_gpu_unpin(&lane->staging);
    ip_gpu_unpin(&lane->outgrown_staging);
    ip_gpu_timer_free(&lane->timer_events);
    free(lane);
}

void ip_lane_aim(ip_lane *lane, ip_gpu_tensor *tensor) {
    lane->tensor = tensor;
}

uint8_t *ip_lane_room(ip_lane *lane, size_t size) {
    ip_gpu_region *staging = &lane->staging;
    size_t rounded = ip_gpu_rounded(size);
    // The last quarter is kept for results.
    if (staging->used + rounded > staging->capacity / 4 * 3) {
        lane->overflows++;
        return NULL;
    }
    staging->used += rounded;
    return staging->base + staging->used - rounded;
}

static bool decode_on_host(ip_lane *lane, ip_work *work, ip_lane_image *image) {
    ip_workshop *shop = lane->options.shop;
    size_t size = ip_image_bytes(work->header.shape);
    uint8_t *pixels = ip_lane_room(lane, size);
    pixels = pixels ? pixels : ip_arena_take(&shop->inputs, size);
    if (!pixels)
        return ip_fail_memory(&work->error);
    image->decoded = ip_image_at(pixels, work->header.shape);
    image->upload = (ip_bytes){pixels, size};
    return ip_work_decode(shop, work, &shop->inputs, &image->decoded);
}

static void give_room_back(ip_lane *lane, ip_bytes file) {
    size_t offset = (uintptr_t)file.data - (uintptr_t)lane->staging.base;
    if (offset < lane->staging.used)
        lane->staging.used = offset;
}

ip_lane_answer ip_lane_add(ip_lane *lane, ip_work *work, ip_lane_patience patience, double *serial_seconds) {
    ip_lane_image *image = &lane->images[lane->count];
    ip_gpu_need decoder_need = {0, 0};
    *image = (ip_lane_image){.upload = work->input};
    image->decoder = ip_gpu_decoder_for(lane->options.shop, work, &image->parsed, &decoder_need);
    *serial_seconds = image->decoder ? image->decoder->serial_seconds(image->parsed) : 0;
    if (*serial_seconds > patience.ever_seconds) {
        image->decoder = NULL;
    } else if (*serial_seconds > patience.now_seconds) {
        give_room_back(lane, work->input);
        return IP_LANE_TOO_SLOW;
    }
    if (image->decoder) {
        image->need = decoder_need;
        lane->serial_seconds = *serial_seconds > lane->serial_seconds ? *serial_seconds : lane->serial_seconds;
        work->ran.decode = IP_RAN_ON_GPU;
    }
    const ip_cached_plan *cached =
        image->decoder || decode_on_host(lane, work, image) ? ip_work_plan(lane->options.shop, work) : NULL;
    if (!cached)
        return IP_LANE_FAILED;
    image->work = *work;
    image->work.ran.stages = IP_RAN_ON_GPU;
    const ip_plan *plan = image->decoder && image->decoder->makes_gray ? &cached->after_gray : &cached->plan;
    image->need.device_bytes += ip_gpu_rounded(image->upload.size);
    image->need.device_bytes += image->decoder ? ip_gpu_rounded(ip_image_bytes(plan->source)) : 0;
    if (!ip_lane_plan_image(lane, image, plan)) {
        (void)ip_fail_memory(&work->error);
        return IP_LANE_FAILED;
    }
    ip_gpu_add_need(&lane->need, image->need);
    ip_gpu_add_need(&lane->need, image->guessed);
    lane->output_count += image->output_count;
    lane->count++;
    return IP_LANE_ADDED;
}

bool ip_lane_is_slow(const ip_lane *lane) {
    return lane->serial_seconds > SLOW_SECONDS;
}

size_t ip_lane_most_bytes(const ip_lane *lane) {
    return lane->staging.capacity / 2;
}

int ip_lane_cramped_batches(const ip_lane *lane) {
    return lane->cramped_batches;
}

int ip_lane_overflows(const ip_lane *lane) {
    return lane->overflows;
}

bool ip_lane_widen(ip_lane *lane, size_t staging_bytes) {
    ip_gpu_region wider = {0};
    ip_error ignored;
    if (!ip_gpu_pin(&wider, staging_bytes - IP_GPU_ALIGNMENT, &ignored))
        return false;
    lane->outgrown_staging = lane->staging;
    lane->staging = wider;
    return true;
}

int ip_lane_count(const ip_lane *lane) {
    return lane->count;
}

bool ip_lane_is_full(const ip_lane *lane) {
    size_t most_bytes = ip_min_size(ip_lane_most_bytes(lane), ip_lane_is_slow(lane) ? SIZE_MAX : QUICK_BATCH_BYTES);
    return lane->output_count + ip_recipe_output_count(lane->options.shop->recipe) > IP_MAX_BATCH ||
           lane->staging.used >= most_bytes || lane->need.device_bytes >= lane->options.device_bytes / 4 * 3 ||
           lane->need.pinned_bytes >= DESCRIPTOR_BYTES / 4 * 3;
}

// A failure sticks in the queue, for the next batch to report.
void ip_lane_settle(ip_lane *lane) {
    if (!lane)
        return;
    ip_error ignored;
    if (lane->writes_pending)
        ip_gpu_wait(&lane->queue, &ignored);
    lane->writes_pending = false;
    if (lane->loan.size) {
        ip_gpu_pool_give_back(lane->options.pool, &lane->loan);
        lane->queue.device_memory = (ip_gpu_region){0};
        ip_gpu_forget_assets(&lane->queue.assets);
    }
}

static bool reserve(const ip_batch *batch, ip_error *error) {
    ip_gpu_queue *queue = &batch->lane->queue;
    ip_gpu_need need = ip_batch_need(batch);
    for (int i = 0; i < batch->count; i++)
        ip_gpu_add_need(&need, batch->images[i].guessed);
    need.pinned_bytes = ip_max_size(need.pinned_bytes, DESCRIPTOR_BYTES);
    ip_lane_settle(batch->lane);
    if (batch->lane->options.pool)
        return ip_gpu_pool_borrow(batch->lane->options.pool, need.device_bytes, &batch->lane->loan,
                                  &queue->device_memory) &&
               ip_gpu_reserve(queue, need, error);

    // Freeing device memory stalls every stream, so a region that must grow takes enough for later batches too.
    ip_gpu_need ample = need;
    if (need.device_bytes > queue->device_memory.capacity)
        ample.device_bytes = ip_max_size(need.device_bytes + need.device_bytes / 8,
                                         ip_min_size(4 * need.device_bytes, batch->lane->options.device_bytes));
    return ip_gpu_reserve(queue, ample, error) || ip_gpu_reserve(queue, need, error);
}

// CUDA loads a kernel at its first launch, and waits for all running ones to do so. So the lanes begin in turn.
static ip_batch_start enqueue(ip_batch *batch, ip_error *error) {
    ip_lane *lane = batch->lane;
    if (!lane->has_run)
        pthread_mutex_lock(lane->options.first_batches);
    ip_batch_start start = ip_batch_enqueue(batch, error);
    if (!lane->has_run)
        pthread_mutex_unlock(lane->options.first_batches);
    lane->has_run = true;
    return start;
}

static bool redo_next_on_cpu(ip_lane *lane, ip_error *error) {
    return lane->options.redo_on_cpu(lane->options.user, &lane->images[lane->handed_over++].work, error);
}

// As many of the images that are left as the GPU has room for.
static bool run_some(ip_lane *lane, ip_error *error) {
    ip_batch batch = {
        .lane = lane, .images = lane->images + lane->handed_over, .count = lane->count - lane->handed_over};
    bool reserved;
    while (!(reserved = reserve(&batch, error)) && batch.count > 1)
        batch.count /= 2;
    if (!reserved && (lane->options.may_fall_back || lane->options.pool))
        return redo_next_on_cpu(lane, error);
    if (!reserved) {
        error->kind = IP_ERROR_DEVICE;
        return false;
    }
    ip_batch_start start = enqueue(&batch, error);
    if (start == IP_BATCH_OUTGREW_ROOM || (start == IP_BATCH_ENQUEUED && ip_batch_deliver(&batch, error)))
        return true;
    if (!lane->queue.first_failure || !lane->options.may_fall_back || lane->tensor)
        return false;
    lane->failure = *error;
    return true;
}

bool ip_lane_finish(ip_lane *lane, ip_error *error) {
    bool going = true;
    lane->cramped_batches += ip_lane_is_slow(lane) && lane->staging.used >= ip_lane_most_bytes(lane) / 4 * 3;
    while (going && lane->handed_over < lane->count)
        going = lane->failure.kind ? redo_next_on_cpu(lane, error) : run_some(lane, error);
    ip_lane_drop(lane);
    return going;
}

const ip_error *ip_lane_failure(const ip_lane *lane) {
    return lane->failure.kind ? &lane->failure : NULL;
}

void ip_lane_drop(ip_lane *lane) {
    if (!lane)
        return;
    lane->count = lane->handed_over = lane->output_count = 0;
    lane->serial_seconds = 0;
    lane->staging.used = 0;
    lane->need = (ip_gpu_need){0, 0};
}
