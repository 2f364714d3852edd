// A lane's writes into a tensor.
#include "gpu/batch.h"
#include "gpu/lane.h"

#include <cuda_runtime_api.h>
#include <string.h>

static bool fits(const ip_lane *lane, const ip_work *work) {
    return !work->error.kind && ip_same_shape(work->shape, ip_gpu_tensor_shape(lane->tensor));
}

void ip_batch_store(const ip_batch *batch) {
    ip_lane *lane = batch->lane;
    ip_gpu_stored stored[IP_MAX_BATCH];
    int count = 0;
    for (int i = 0; i < batch->count; i++) {
        const ip_work *work = &batch->images[i].work;
        const ip_image *result = batch->images[i].outputs->result;
        if (!batch->images[i].rejected && fits(lane, work))
            stored[count++] =
                (ip_gpu_stored){result->pixels, result->stride, ip_gpu_tensor_entry(lane->tensor, work->index)};
    }
    ip_gpu_tensor_begin_writes(lane->tensor, &lane->queue);
    ip_gpu_store(&lane->queue, ip_gpu_tensor_shape(lane->tensor), stored, count);
    ip_gpu_tensor_end_writes(lane->tensor, &lane->queue);
    lane->writes_pending = true;
}

// Through the free pinned memory, because a copy from any other stalls the owner's work on the GPU.
static bool send_samples(ip_lane *lane, ip_bytes samples, uint8_t *entry, ip_error *error) {
    uint8_t *pinned = lane->staging.base + lane->staging.used;
    for (size_t done = 0, size; done < samples.size; done += size) {
        size = ip_min_size(samples.size - done, lane->staging.capacity - lane->staging.used);
        ip_gpu_copy_up(&lane->queue, entry + done, memcpy(pinned, samples.data + done, size), size);
        if (!ip_gpu_wait(&lane->queue, error))
            return false;
    }
    return true;
}

bool ip_lane_complete_entry(ip_lane *lane, const ip_work *work, ip_error *error) {
    ip_gpu_queue *queue = &lane->queue;
    if (!fits(lane, work) || work->ran.stages != IP_RAN_ON_GPU) {
        uint8_t *entry = ip_gpu_tensor_entry(lane->tensor, work->index);
        ip_gpu_tensor_begin_writes(lane->tensor, queue);
        if (fits(lane, work))
            return send_samples(lane, work->output.body, entry, error);
        ip_gpu_record(queue,
                      cudaMemsetAsync(entry, 0, ip_dense_bytes(ip_gpu_tensor_shape(lane->tensor)), queue->stream));
        ip_gpu_tensor_end_writes(lane->tensor, queue);
        lane->writes_pending = true;
    }
    return !queue->first_failure || ip_gpu_wait(queue, error);
}
