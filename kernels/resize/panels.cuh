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

struct Panel {
    int first_target, last_target;
    int start, end; // in the source
    StepWeights *steps;

    // `alignment` is a power of two, up to LANE_TAPS.
    __device__ __forceinline__ Panel(const ip_resize_pass *pass, void *scratch, int number, int targets, int alignment)
        : first_target(number * IP_PANEL_TARGETS), last_target(min(first_target + IP_PANEL_TARGETS, targets) - 1) {
        start = ip_taps_at(pass, first_target)->first & -alignment;
        end = ip_taps_at(pass, last_target)->first + ip_taps_at(pass, last_target)->count;
        steps = static_cast<StepWeights *>(scratch) + static_cast<size_t>(number) * pass->panel_steps;
    }

    // `which` is 0 or 1.
    __device__ __forceinline__ int target_of_lane(int which) const {
        return first_target + static_cast<int>(threadIdx.x % WARP) / 4 * 2 + which;
    }
};

// Images with the same plan share their panels. This says in which image's scratch memory each one's are.
struct PanelOwners {
    uint8_t of[IP_MAX_BATCH];
};

// Enqueues the making of the panels from the passes' tables.
PanelOwners lay_out_panels(const ip_launch *launch, bool along_rows);

__host__ __device__ constexpr int panel_alignment(bool along_rows) {
    return along_rows ? LANE_TAPS : 1;
}

__host__ __device__ inline int target_count(ip_shape target, bool along_rows) {
    return along_rows ? target.width : target.height;
}
