// What is known while an image is being planned. Stages reach it through the functions of pipeline/stage.h.
// Once a plan is finished, each copy of its planner can go on with another that starts from its result.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// Its measurement has a slot from the end, which no report uses.
typedef struct ip_condition {
    ip_judge *holds;
    double limit;
    int slot;
} ip_condition;

struct ip_planner {
    // Set by the caller; the rest starts zeroed.
    ip_arena *arena;
    ip_shape source;
    int white;        // of a source with 9 to 15 bits; otherwise 0 will do
    ip_bytes profile; // the source's; it must outlive the plan
    ip_derived_store *derived;
    double assets_serial;
    ip_color background;
    bool background_was_given;
    uint64_t max_pixels;
    bool literal; // take no shortcuts
    const char *label;
    uint64_t seed, draw_key;

    ip_shape reached; // by the plans that were finished before these steps, if any
    int next_use, random_count;
    const ip_stage_use *waiting; // for its measurement, which will be in this slot
    int waiting_slot;
    bool changed_values, did_more_than_move;
    ip_step **steps;
    int step_count, capacity;
    ip_color fitted_background;
    bool in_srgb;
    bool has_moved;
    ip_geometry geometry, before_stages;
    const char *drawn;
    const ip_condition *conditions;
    int condition_count;
    uint32_t notes;
};

// Since the source was turned upright.
ip_geometry ip_planner_geometry(const ip_planner *planner);

// For a measurement that no report shows.
int ip_planner_free_slot(const ip_planner *planner);

IP_END_C
