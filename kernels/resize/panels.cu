// Derives a pass's weights, in the order in which the tensor cores take them. A warp makes one panel, and two lanes
// share the taps of each of its targets.
#include "resize/panels.cuh"
#include "resize/weights.h"

#include <cstring>

namespace {

constexpr int WARPS = 4, LANES_A_TARGET = WARP / IP_PANEL_TARGETS;

// The reverse of tap_of_lane and Panel::target_of_lane.
__device__ __forceinline__ void set_weight(StepWeights &step, bool along_rows, int target, int tap, int weight) {
    int lane = target / 2 * 4 + (along_rows ? tap / LANE_TAPS : tap % 4),
        index = along_rows ? tap % LANE_TAPS : tap / 4;
#pragma unroll
    for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
        reinterpret_cast<int8_t *>(&step.digits[digit][lane])[index / 4 * 8 + target % 2 * 4 + index % 4] =
            ip_weight_digit(weight, digit);
}

__global__ void __launch_bounds__(WARPS *WARP)
    resize_panels(const __grid_constant__ TileMap map, const ip_task *tasks, bool along_rows) {
    __shared__ StepWeights drafts[WARPS];
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const auto *pass = static_cast<const ip_resize_pass *>(task.constants);
    const Panels panels(pass, task.scratch, pass->axis.count);
    uint32_t number = tile.index * WARPS + threadIdx.x / WARP;
    if (number >= panel_count(panels.targets))
        return;
    // A short panel repeats its last target.
    int lane = threadIdx.x % WARP, row = lane / LANES_A_TARGET, target = number * IP_PANEL_TARGETS + row;
    const ip_weigher weigher = ip_weigher_of(pass, ip_listed_weights(pass), min(target, panels.targets - 1));
    if (lane % LANES_A_TARGET == 0)
        panels.spans[target] = weigher.span;

    int start = __shfl_sync(ALL_LANES, weigher.span.first, 0) & -panel_alignment(along_rows);
    int offset = lane % LANES_A_TARGET;
    StepWeights &draft = drafts[threadIdx.x / WARP], *steps = panels.steps_of(number);
    for (int step = 0; step < panels.steps_a_panel; step++, start += IP_PANEL_STEP_TAPS) {
        for (auto &digits : draft.digits)
            digits[lane] = make_uint4(0, 0, 0, 0);
        __syncwarp();
        int before = weigher.span.first - start;
        for (; offset < min(weigher.span.count, IP_PANEL_STEP_TAPS - before); offset += LANES_A_TARGET)
            set_weight(draft, along_rows, row, before + offset, ip_weight_at(&weigher, offset));
        __syncwarp();
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
            steps[step].digits[digit][lane] = draft.digits[digit][lane];
    }
}

const ip_resize_pass &pass_of(const ip_launch *launch, int image) {
    return *static_cast<const ip_resize_pass *>(launch->steps[image]->constants);
}

bool same_weights(const ip_resize_pass &a, const ip_resize_pass &b) {
    return memcmp(&a.axis, &b.axis, sizeof a.axis) == 0 && a.filter == b.filter && a.origin == b.origin &&
           a.direction == b.direction;
}

PanelOwners find_owners(const ip_launch *launch) {
    constexpr uint32_t SLOT_BITS = 9, SLOTS = 1 << SLOT_BITS;
    static_assert(SLOTS > IP_MAX_BATCH);
    uint16_t slots[SLOTS] = {}; // a hash table of owners, counted from 1
    PanelOwners owners = {};
    for (int image = 0; image < launch->count; image++) {
        const ip_resize_pass &pass = pass_of(launch, image);
        uint32_t slot =
            (pass.axis.source * 0x9E3779B1U + pass.axis.target + pass.origin) * 0x85EBCA77U >> (32 - SLOT_BITS);
        while (slots[slot] && !same_weights(pass, pass_of(launch, slots[slot] - 1)))
            slot = (slot + 1) % SLOTS;
        if (!slots[slot])
            slots[slot] = static_cast<uint16_t>(image + 1);
        owners.of[image] = static_cast<uint8_t>(slots[slot] - 1);
    }
    return owners;
}

} // namespace

PanelOwners lay_out_panels(const ip_launch *launch, bool along_rows) {
    PanelOwners owners = find_owners(launch);
    TileMap map = map_tiles(launch->count, [&](int image) {
        return owners.of[image] == image ? ip_divide_up(panel_count(pass_of(launch, image).axis.count), WARPS) : 0;
    });
    enqueue(resize_panels, {map.total(), WARPS * WARP}, launch->stream, map, launch->tasks, along_rows);
    return owners;
}
