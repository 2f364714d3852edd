#include "common/hash.cuh"
#include "common/packed.cuh"
#include "phash/phash.h"

namespace {

__global__ void __launch_bounds__(IP_HASH_SIZE) phash_kernel(const ip_task *tasks) {
    __shared__ double along[IP_PHASH_SIDE][IP_HASH_SIDE], coefficients[IP_HASH_SIZE];
    const ip_task &task = tasks[blockIdx.x];
    const auto *basis = static_cast<const ip_phash_basis *>(task.asset);
    int u = static_cast<int>(threadIdx.x) % IP_HASH_SIDE, v = static_cast<int>(threadIdx.x) / IP_HASH_SIDE;
    for (int y = v; y < IP_PHASH_SIDE; y += IP_HASH_SIDE) {
        auto row = load_packed<IP_PHASH_SIDE / VECTOR>(ip_row(&task.source, y));
        double sum = 0;
#pragma unroll
        for (int x = 0; x < IP_PHASH_SIDE; x++)
            sum += row.byte(x) * basis->cosines[x][u];
        along[y][u] = sum;
    }
    __syncthreads();
    double sum = 0;
    for (int y = 0; y < IP_PHASH_SIDE; y++)
        sum += along[y][u] * basis->cosines[y][v];
    coefficients[threadIdx.x] = sum;
    __syncthreads();
    store_hash(task, ip_phash_is_set(coefficients, static_cast<int>(threadIdx.x)));
}

} // namespace

void ip_phash_launch(const ip_launch *launch) {
    enqueue(phash_kernel, {static_cast<uint32_t>(launch->count), IP_HASH_SIZE}, launch->stream, launch->tasks);
}
