// A hash's kernel has a block for each image and a thread for each bit.
#pragma once

#include "common/launch.cuh"
#include "shared/measure/hash.h"

// All threads call it.
__device__ __forceinline__ void store_hash(const ip_task &task, bool set) {
    // Each warp has half of the word, and the first has the high one.
    uint32_t half = __brev(__ballot_sync(ALL_LANES, set));
    if (threadIdx.x % WARP == 0)
        reinterpret_cast<uint32_t *>(task.measurement + IP_HASH_BITS)[1 - threadIdx.x / WARP] = half;
    if (threadIdx.x == 0)
        task.measurement[IP_HASH_IMAGES] = 1;
}
