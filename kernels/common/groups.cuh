// The measuring kernels take an image as one run of groups of sixteen pixels. A row's last group may be short.
#pragma once

#include "common/packed.cuh"

__host__ __device__ inline uint32_t groups_in_row(const ip_shape &shape) {
    return (static_cast<uint32_t>(shape.width) + VECTOR - 1) / VECTOR;
}

inline size_t groups_of_image(const ip_launch *launch, int image) {
    const ip_shape &shape = launch->host_tasks[image].source.shape;
    return static_cast<size_t>(groups_in_row(shape)) * shape.height;
}

inline size_t groups_of_batch(const ip_launch *launch) {
    size_t total = 0;
    for (int i = 0; i < launch->count; i++)
        total += groups_of_image(launch, i);
    return total;
}
