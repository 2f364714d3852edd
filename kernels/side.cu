// The side steps advance in rounds, as a batch's steps do. A small kernel derives each launch's tasks from the outer
// ones, so nothing more is uploaded.
#include "common/launch.cuh"
#include "shared/measure/side.h"

namespace {

struct Members {
    int count;
    uint8_t images[IP_MAX_BATCH];
};

__global__ void __launch_bounds__(WARP)
    derive_tasks(const __grid_constant__ Members members, const ip_task *outer, int round, ip_task *tasks) {
    int index = static_cast<int>(blockIdx.x * WARP + threadIdx.x);
    if (index >= members.count)
        return;
    const ip_task *task = outer + members.images[index];
    tasks[index] = ip_side_task(task, static_cast<const ip_side_work *>(task->constants), round);
}

const ip_side_work *work_of(const ip_launch *launch, int image) {
    return static_cast<const ip_side_work *>(launch->steps[image]->constants);
}

// Launches the waiting steps that agree with that of image `first`, and strikes them out.
void launch_alike(const ip_launch *outer, int round, const ip_step **waiting, int first) {
    const ip_step *leader = waiting[first], *steps[IP_MAX_BATCH];
    ip_task host_tasks[IP_MAX_BATCH];
    Members members = {};
    for (int i = first; i < outer->count; i++) {
        const ip_step *step = waiting[i];
        if (!step || step->operation != leader->operation || step->variant != leader->variant ||
            step->source.channels != leader->source.channels)
            continue;
        steps[members.count] = step;
        host_tasks[members.count] = ip_side_task(&outer->host_tasks[i], work_of(outer, i), round);
        members.images[members.count++] = static_cast<uint8_t>(i);
        waiting[i] = nullptr;
    }
    // The stream keeps one launch from overwriting the tasks of the one before.
    auto *tasks = static_cast<ip_task *>(outer->host_tasks[0].scratch);
    enqueue(derive_tasks, {static_cast<uint32_t>(ip_divide_up(members.count, WARP)), WARP}, outer->stream, members,
            outer->tasks, round, tasks);
    ip_launch launch = {tasks, host_tasks, steps, members.count, outer->multiprocessors, outer->stream};
    leader->operation->gpu(&launch);
}

} // namespace

void ip_side_work_launch(const ip_launch *launch) {
    int rounds = 0;
    for (int i = 0; i < launch->count; i++)
        rounds = ip_max(rounds, work_of(launch, i)->count);
    for (int round = 0; round < rounds; round++) {
        const ip_step *waiting[IP_MAX_BATCH];
        for (int i = 0; i < launch->count; i++)
            waiting[i] = round < work_of(launch, i)->count ? work_of(launch, i)->host_steps[round] : nullptr;
        for (int first = 0; first < launch->count; first++)
            if (waiting[first])
                launch_alike(launch, round, waiting, first);
    }
}
