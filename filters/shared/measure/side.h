// A measuring step with work of its own: ordinary steps make a copy on the side, such as a small gray one, and the last
// of them measures that. The copies lie in the step's scratch memory, and the image passes through.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

enum { IP_MOST_SIDE_STEPS = 6 };

typedef struct ip_side_step {
    ip_shape target;
    size_t target_offset;    // in the scratch memory
    size_t constants_offset; // from the ip_side_work, on the GPU
} ip_side_step;

// The step's constants. The GPU gets copies of the side steps' constants behind them.
typedef struct ip_side_work {
    int count;
    ip_side_step places[IP_MOST_SIDE_STEPS];
    size_t scratch_offset;      // of the side steps' own scratch memory
    ip_step *const *host_steps; // never followed on the GPU
} ip_side_work;

// On the GPU the scratch memory starts with room for the tasks of one launch.
enum { IP_SIDE_TASK_BYTES = IP_MAX_BATCH * sizeof(ip_task) };

// That of side step `index`, with its constants where the GPU has them.
IP_SHARED ip_task ip_side_task(const ip_task *outer, const ip_side_work *work, int index) {
    uint8_t *scratch = (uint8_t *)outer->scratch;
    const ip_side_step *place = &work->places[index];
    ip_task task = *outer;
    if (index > 0)
        task.source = ip_image_at(scratch + place[-1].target_offset, place[-1].target);
    task.target = index < work->count - 1 ? ip_image_at(scratch + place->target_offset, place->target) : task.source;
    task.constants = (const uint8_t *)outer->constants + place->constants_offset;
    task.scratch = scratch + work->scratch_offset;
    return task;
}

// The last step that it adds measures, and no other. All of them see the outer step's asset.
typedef bool ip_side_plan(ip_planner *side, ip_error *error);

// `operation` has the last side step's measurement_words and merge, and IP_SIDE_WORK.
ip_step *ip_add_side_work(ip_planner *planner, const ip_operation *operation, ip_side_plan *plan, ip_error *error);

ip_rect ip_side_work_reads(const ip_step *step, ip_rect target);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_side_work_rows);
ip_gpu_launcher ip_side_work_launch;

#define IP_SIDE_WORK                                                                                                   \
    .kind = IP_KIND_MEASURE, .cpu = IP_VARIANTS(ip_side_work_rows), .gpu = IP_GPU(ip_side_work_launch),                \
    .reads = ip_side_work_reads

IP_END_C
