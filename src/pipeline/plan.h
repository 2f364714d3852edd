// The planner turns a pipeline and an image's shape into steps. It knows no stage by name.
#pragma once

#include "pipeline/pipeline.h"

IP_BEGIN_C

enum { IP_MAX_STEPS = 4096 };

typedef struct ip_plan {
    ip_shape source, target;
    ip_step **steps;
    int step_count;
    ip_geometry geometry; // from the source as it is stored
    uint32_t notes;
} ip_plan;

struct ip_planner {
    // Set by the caller; the rest starts zeroed.
    ip_arena *arena;
    ip_shape source;
    ip_color background;
    uint64_t max_pixels;
    bool literal; // take no shortcuts
    const char *label;

    ip_step **steps;
    int step_count, capacity;
    bool has_moved;
    ip_geometry geometry;
    uint32_t notes;
};

bool ip_plan_stages(ip_planner *planner, const ip_pipeline *pipeline, ip_error *error);

// Applies the shortcuts. The plan lives in the planner's arena.
ip_plan ip_plan_finish(ip_planner *planner);

ip_rect ip_step_reads(const ip_step *step, ip_rect target);
void ip_merge_measurement(const ip_operation *operation, uint64_t *total, const uint64_t *part);

// A line for each step.
void ip_plan_describe(const ip_plan *plan, ip_text *text);

IP_END_C
