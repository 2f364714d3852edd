// The planner turns a pipeline and an image's shape into steps. It knows no stage by name.
#pragma once

#include "pipeline/pipeline.h"
#include "pipeline/planner.h"

IP_BEGIN_C

// A straight run of steps, and the root of a tree where `branches` go on from its result. All but the shapes and the
// steps tell of the whole way from the image's source.
typedef struct ip_plan {
    ip_shape source, target;
    ip_step **steps;
    int step_count;
    ip_geometry geometry;         // from the source as it is stored
    ip_geometry upright_geometry; // from the source once it is turned upright
    const char *drawn;            // the pipeline as plain stages; NULL if it has no random ones
    const ip_condition *conditions;
    int condition_count;
    uint32_t notes;
    // What a picture file of the result is tagged with, in place of its input's profile: that one, one for the
    // result's channels, or none for sRGB.
    ip_bytes profile;
    bool in_srgb;         // the result was converted, or declared to be sRGB by the pipeline
    double assets_serial; // the pipeline's, if every step's asset lives as long as that; else 0
    bool keeps_values;    // no step computes new ones
    bool only_moves;      // the result is a view of the source: turned or cropped, with nothing filled in

    uint64_t outputs; // a bit for each that it leads to; a plan without branches has one
    const struct ip_plan *branches, *sibling;
    const char *name;             // of a branch, for people
    const ip_error *failure;      // this branch could not be planned, and is empty
    const struct ip_pause *pause; // what follows depends on its last measurement, so its one branch is only a guess
} ip_plan;

// A plain stage.
bool ip_plan_stage(ip_planner *planner, const ip_stage_use *use, ip_error *error);

// Once, before any stage: the steps so far have turned the source upright.
void ip_plan_upright(ip_planner *planner);

// From the planner's `next_use` to the pipeline's end, or until a stage is `waiting`.
bool ip_plan_stages(ip_planner *planner, const ip_pipeline *pipeline, ip_error *error);

// Lets the waiting stage add its steps, given the measurements by slot.
bool ip_plan_measured(ip_planner *planner, const ip_measurement *measurements, ip_error *error);

// Applies the shortcuts. The plan lives in the planner's arena, and the planner stands at its result.
ip_plan ip_plan_finish(ip_planner *planner);

// Takes a turn or crop off the end of a plan that was just finished, if it has one, so that each branch can begin with
// a copy of it and fold that into its resize.
const ip_step *ip_plan_put_off_view(ip_planner *planner, ip_plan *plan);
bool ip_plan_copy_step(ip_planner *planner, const ip_step *step, ip_error *error);

// Makes `plan` go on with `rest`, which starts from its result, and end as that does. False without memory.
bool ip_plan_append(ip_plan *plan, const ip_plan *rest, ip_arena *arena);

// After the steps have run. The first condition that does not hold fails it with IP_ERROR_DROPPED.
bool ip_plan_judge(const ip_plan *plan, const ip_measurement *measurements, ip_error *error);

// A line for each step, after one for what was drawn; then the branches, indented.
void ip_plan_describe(const ip_plan *plan, ip_text *text);

IP_END_C
