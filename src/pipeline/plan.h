// The planner turns a pipeline and an image's shape into steps. It knows no stage by name.
#pragma once

#include "pipeline/pipeline.h"

IP_BEGIN_C

typedef struct ip_plan {
    ip_shape source, target;
    ip_step **steps;
    int step_count;
    ip_geometry geometry; // from the source as it is stored
    uint32_t notes;
    // What a picture file of the result is tagged with, in place of its input's profile: that one, one for the
    // result's channels, or none for sRGB.
    ip_bytes profile;
    bool in_srgb;         // the result was converted, or declared to be sRGB by the pipeline
    double assets_serial; // the pipeline's, if every step's asset lives as long as that; else 0
} ip_plan;

struct ip_planner {
    // Set by the caller; the rest starts zeroed.
    ip_arena *arena;
    ip_shape source;
    ip_bytes profile; // the source's; it must outlive the plan
    ip_derived_store *derived;
    double assets_serial;
    ip_color background;
    bool background_was_given;
    uint64_t max_pixels;
    bool literal; // take no shortcuts
    const char *label;

    ip_step **steps;
    int step_count, capacity;
    ip_color fitted_background;
    bool in_srgb;
    bool has_moved;
    ip_geometry geometry;
    uint32_t notes;
};

bool ip_plan_stage(ip_planner *planner, const ip_stage_use *use, ip_error *error);
bool ip_plan_stages(ip_planner *planner, const ip_pipeline *pipeline, ip_error *error);

// Applies the shortcuts. The plan lives in the planner's arena.
ip_plan ip_plan_finish(ip_planner *planner);

void ip_merge_measurement(const ip_operation *operation, uint64_t *total, const uint64_t *part);

// A line for each step.
void ip_plan_describe(const ip_plan *plan, ip_text *text);

IP_END_C
