// Puts a pass's weights into the order in which the tensor cores take them. A warp does one step of one panel.
#include "resize/panels.cuh"

namespace {

constexpr int WARPS = 4;

struct Digits {
    uint32_t words[IP_WEIGHT_DIGITS];
};

// Those of a lane's taps from number `first` on, four of them, in the step that starts at `pixel`.
__device__ __forceinline__ Digits digits_of(const ip_taps *taps, int pixel, bool along_rows, int first) {
    const ip_taps span = *taps;
    const ip_weight_group *groups = ip_weight_groups(taps);
    Digits digits = {};
#pragma unroll
    for (int i = 0; i < 4; i++) {
        int tap = pixel + tap_of_lane(along_rows, first + i) - span.first;
        // Without a branch, all loads are under way at once.
        bool exists = tap >= 0 && tap < span.count;
        uint32_t place = exists ? span.lead + tap : 0, mask = exists ? 0xFF : 0;
#pragma unroll
        for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++) {
            int8_t value = groups[place / IP_GROUP_TAPS].digits[digit][place % IP_GROUP_TAPS];
            digits.words[digit] |= (value & mask) << 8 * i;
        }
    }
    return digits;
}

__global__ void __launch_bounds__(WARPS *WARP)
    resize_panels(const __grid_constant__ TileMap map, const ip_task *tasks, bool along_rows) {
    Tile tile = find_tile(map, blockIdx.x);
    const ip_task &task = tasks[tile.image];
    const auto *pass = static_cast<const ip_resize_pass *>(task.constants);
    int targets = target_count(task.target.shape, along_rows), lane = threadIdx.x % WARP;
    uint32_t index = tile.index * WARPS + threadIdx.x / WARP, steps = pass->panel_steps;
    if (index / steps >= panel_count(targets))
        return;
    Panel panel(pass, task.scratch, index / steps, targets, panel_alignment(along_rows));
    int step = index % steps, pixel = panel.start + step * IP_PANEL_STEP_TAPS;
    Digits parts[4];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const ip_taps *taps = ip_taps_at(pass, min(panel.target_of_lane(i % 2), panel.last_target));
        parts[i] = digits_of(taps, pixel, along_rows, i / 2 * 4);
    }
#pragma unroll
    for (int digit = 0; digit < IP_WEIGHT_DIGITS; digit++)
        panel.steps[step].digits[digit][lane] =
            make_uint4(parts[0].words[digit], parts[1].words[digit], parts[2].words[digit], parts[3].words[digit]);
}

} // namespace

PanelOwners lay_out_panels(const ip_launch *launch, bool along_rows) {
    PanelOwners owners = {};
    TileMap map = map_tiles(launch->count, [&](int image) -> size_t {
        const ip_step *step = launch->steps[image];
        while (launch->steps[owners.of[image]] != step)
            owners.of[image]++;
        size_t steps = static_cast<const ip_resize_pass *>(step->constants)->panel_steps;
        size_t warps = steps * panel_count(target_count(step->target, along_rows));
        return owners.of[image] == image ? ip_divide_up(warps, WARPS) : 0;
    });
    enqueue(resize_panels, {map.total(), WARPS * WARP}, launch->stream, map, launch->tasks, along_rows);
    return owners;
}
