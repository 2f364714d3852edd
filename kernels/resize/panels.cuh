// A pass is a product with a banded matrix of weights. A panel is the part of it for IP_PANEL_TARGETS neighbouring
// target pixels, which the tensor cores take a step of IP_PANEL_STEP_TAPS source pixels at a time.
#pragma once

#include "common/launch.cuh"
#include "resize/resize.h"

constexpr int LANE_TAPS = IP_PANEL_STEP_TAPS / 4;
static_assert(LANE_TAPS == IP_PANEL_ALIGNMENT);

// Which of a step's taps is a lane's number `index`. Lanes that read together must find theirs in different banks.
__device__ __forceinline__ int tap_of_lane(bool along_rows, int index) {
    int lane = static_cast<int>(threadIdx.x % 4);
    return along_rows ? lane * LANE_TAPS + index : index * 4 + lane;
}

// The rows of lane group g are the panel's targets 2g and 2g + 1.
struct LaneWeights {
    uint4 digits[IP_WEIGHT_DIGITS];
};

struct StepWeights {
    uint4 digits[IP_WEIGHT_DIGITS][WARP];

    __device__ __forceinline__ LaneWeights of_lane() const {
        uint32_t lane = threadIdx.x % WARP;
        return {{digits[0][lane], digits[1][lane], digits[2][lane]}};
    }
};
static_assert(sizeof(StepWeights) == IP_PANEL_STEP_BYTES);

__host__ __device__ inline uint32_t panel_count(int targets) {
    return (targets + IP_PANEL_TARGETS - 1U) / IP_PANEL_TARGETS;
}

// A pass's scratch memory: the source pixels of each target, and then the panels.
struct Panels {
    int targets, steps_a_panel;
    ip_span *spans;

    __device__ __forceinline__ Panels(const ip_resize_pass *pass, void *scratch, int count)
        : targets(count), steps_a_panel(pass->panel_steps), spans(static_cast<ip_span *>(scratch)) {}

    __device__ __forceinline__ StepWeights *steps_of(uint32_t number) const {
        return reinterpret_cast<StepWeights *>(spans + panel_count(targets) * IP_PANEL_TARGETS) +
               static_cast<size_t>(number) * steps_a_panel;
    }
};

struct Panel {
    int first_target, last_target;
    int start, end; // in the source
    const StepWeights *steps;

    // `alignment` is a power of two, up to LANE_TAPS.
    __device__ __forceinline__ Panel(const Panels &panels, int number, int alignment)
        : first_target(number * IP_PANEL_TARGETS),
          last_target(min(first_target + IP_PANEL_TARGETS, panels.targets) - 1),
          start(panels.spans[first_target].first & -alignment),
          end(panels.spans[last_target].first + panels.spans[last_target].count), steps(panels.steps_of(number)) {}

    // `which` is 0 or 1.
    __device__ __forceinline__ int target_of_lane(int which) const {
        return first_target + static_cast<int>(threadIdx.x % WARP) / 4 * 2 + which;
    }
};

// Images with the same axis share their panels. This says in which image's scratch memory each one's are.
struct PanelOwners {
    uint8_t of[IP_MAX_BATCH];
};

// Enqueues the making of the panels.
PanelOwners lay_out_panels(const ip_launch *launch, bool along_rows);

__host__ __device__ constexpr int panel_alignment(bool along_rows) {
    return along_rows ? LANE_TAPS : 1;
}

__host__ __device__ inline int target_count(ip_shape target, bool along_rows) {
    return along_rows ? target.width : target.height;
}
