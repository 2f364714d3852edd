// Tables made on the device from an image's histogram, so that nothing travels to the host and back.
#pragma once

#include "common/launch.cuh"
#include "shared/table.h"

// A block for each colour channel of each image, and a thread for each level. All of them call
// `Curve::level(count, pixels)`, with the number of pixels that have their level.
template <typename Curve>
__global__ void __launch_bounds__(IP_LEVELS) make_tables(const ip_task *tasks, uint32_t colors) {
    const ip_task &task = tasks[blockIdx.x / colors];
    uint32_t entry = blockIdx.x % colors * IP_LEVELS + threadIdx.x;
    uint64_t pixels = static_cast<uint64_t>(task.source.shape.width) * task.source.shape.height;
    static_cast<uint8_t *>(task.scratch)[entry] = Curve::level(task.measurement[entry], pixels);
}

template <typename Curve>
void launch_measured_curve(const ip_launch *launch) {
    uint32_t colors = ip_color_channels(launch->host_tasks[0].source.shape.channels);
    enqueue(make_tables<Curve>, {launch->count * colors, IP_LEVELS}, launch->stream, launch->tasks, colors);
    ip_measured_tables_launch(launch);
}
