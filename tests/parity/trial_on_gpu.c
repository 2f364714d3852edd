#include "parity/trial.h"

#include "gpu/stages.h"
#include "support/test.h"

static void *upload(ip_gpu_queue *queue, const void *host, size_t size) {
    void *device = ip_gpu_take(queue, size);
    ip_gpu_copy_up(queue, device, host, size);
    return device;
}

static void run_step(void *context, const ip_step *step, const ip_task *host, uint8_t *block, size_t block_size) {
    ip_gpu_queue *queue = context;
    ip_error error;
    size_t size = block_size + step->constants_size + step->asset.size + measurement_room(step->source);
    assert_succeeds(ip_gpu_reserve_device(queue, size + (size_t)8 * IP_GPU_ALIGNMENT, &error), error);

    uint8_t *device_block = upload(queue, block, block_size);
    size_t measurement_size = host->measurement ? measurement_room(step->source) : 0;
    ip_task task = *host;
    task.source.pixels = device_block + (host->source.pixels - block);
    task.target.pixels = device_block + (host->target.pixels - block);
    task.scratch = device_block + ((uint8_t *)host->scratch - block);
    task.constants = upload(queue, step->constants, step->constants_size);
    task.asset = upload(queue, step->asset.data, step->asset.size);
    task.measurement = upload(queue, host->measurement, measurement_size);
    ip_launch launch = {upload(queue, &task, sizeof task), &task, &step, 1, queue->multiprocessors, queue->stream};
    step->operation->gpu(&launch);
    ip_gpu_copy_down(queue, block, device_block, block_size);
    ip_gpu_copy_down(queue, host->measurement, task.measurement, measurement_size);
    assert_succeeds(ip_gpu_wait(queue, &error), error);
}

static void assert_batch(ip_gpu_queue *queue, const trial *trials, int count, ip_arena *arena) {
    ip_gpu_run *runs = ip_arena_take_zeroed(arena, (size_t)count * sizeof *runs);
    ip_gpu_need need = {0, 0};
    for (int i = 0; i < count; i++) {
        runs[i].plan = &trials[i].plan;
        ip_gpu_need part = ip_gpu_stages_need(runs[i].plan);
        need.device_bytes += part.device_bytes + ip_gpu_rounded(ip_image_bytes(trials[i].source.shape));
        need.pinned_bytes += part.pinned_bytes;
    }
    ip_error error;
    assert_succeeds(ip_gpu_reserve(queue, need, &error), error);
    for (int i = 0; i < count; i++) {
        const ip_image *source = &trials[i].source;
        runs[i].source = ip_image_at(upload(queue, source->pixels, ip_image_bytes(source->shape)), source->shape);
    }
    ip_gpu_run_stages(queue, runs, count, NULL);
    for (int i = 0; i < count; i++) {
        ip_image result;
        assert_succeeds(ip_image_allocate(&result, runs[i].target.shape, arena, &error), error);
        ip_gpu_copy_down(queue, result.pixels, runs[i].target.pixels, ip_image_bytes(result.shape));
        assert_succeeds(ip_gpu_wait(queue, &error), error);
        assert_trial_result(&trials[i], "GPU batch", &result, runs[i].measurements);
    }
}

void assert_trials_on_gpu(const trial *trials, int count, ip_arena *arena) {
    ip_gpu_queue queue;
    ip_error error;
    assert_succeeds(ip_gpu_queue_open(&queue, 0, &error), error);
    assert_batch(&queue, trials, count, arena);
    for (int i = 0; i < count; i++)
        assert_guarded_steps(&trials[i], "GPU", run_step, &queue, arena);
    ip_gpu_queue_close(&queue);
}
