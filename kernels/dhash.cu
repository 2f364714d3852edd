#include "common/hash.cuh"
#include "dhash/dhash.h"

namespace {

__global__ void __launch_bounds__(IP_HASH_SIZE) dhash_kernel(const ip_task *tasks) {
    const ip_task &task = tasks[blockIdx.x];
    store_hash(task, ip_dhash_is_set(&task.source, static_cast<int>(threadIdx.x)));
}

} // namespace

void ip_dhash_launch(const ip_launch *launch) {
    enqueue(dhash_kernel, {static_cast<uint32_t>(launch->count), IP_HASH_SIZE}, launch->stream, launch->tasks);
}
