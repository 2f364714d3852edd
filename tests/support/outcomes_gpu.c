#include "support/outcomes_gpu.h"

bool open_with_outcomes(ip_gpu_queue *queue, ip_gpu_need need, int count, gpu_outcomes *outcomes, ip_error *error) {
    size_t bytes = (size_t)count * sizeof(ip_gpu_outcome);
    ip_gpu_add_need(&need, (ip_gpu_need){ip_gpu_rounded(bytes), ip_gpu_rounded(bytes)});
    if (!ip_gpu_queue_open(queue, 0, error) || !ip_gpu_reserve(queue, need, error))
        return false;
    *outcomes = (gpu_outcomes){ip_gpu_take(queue, bytes), ip_gpu_take_pinned(queue, bytes)};
    return true;
}
