// Pipeline text, parsed. Any number of threads may share a pipeline: only `derived` changes, under its own lock.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

enum { IP_MAX_STAGES = 256, IP_MAX_STEPS = 4096, IP_MAX_REPORTS = 16, IP_MAX_PIPELINE_TEXT = 64 << 10 };

typedef struct ip_pipeline {
    const char *text;
    ip_stage_use *uses;
    int use_count;
    const ip_stage_use *reports[IP_MAX_REPORTS]; // the measuring stages, by report slot
    int report_count;
    bool sets_colors;
    bool makes_floats;
    bool may_drop, converts_inks;
    bool draws;       // it has a random stage
    bool keeps_depth; // it was parsed for --depth keep
    ip_arena arena;
    ip_derived_store *derived; // optional
    double serial;             // tells it from an earlier pipeline at the same address
} ip_pipeline;

// Empty text is the pipeline that only converts. A usage error's message has several lines, which point at the
// mistake, and is already safe to print.
ip_pipeline *ip_pipeline_parse(const char *text, ip_error *error);
// With `keeps_depth`, levels in parameters run to 65535.
ip_pipeline *ip_pipeline_parse_for_depth(const char *text, bool keeps_depth, ip_error *error);
void ip_pipeline_free(ip_pipeline *pipeline);

// A new pipeline with the stages of `first` and then those of `text`.
ip_pipeline *ip_pipeline_join(const ip_pipeline *first, const char *text, ip_error *error);

// Every stage with every value, defaults included, so that two spellings of one pipeline give the same text.
void ip_pipeline_spell_out(const ip_pipeline *pipeline, ip_text *text);

const ip_stage *ip_find_stage(const char *name, size_t length);

// The path of the file that a stage reads, or NULL.
const char *ip_file_of_stage(const ip_stage_use *use);

#define IP_COLOR_FORMS "a CSS colour name, transparent, #rrggbb or #rrggbbaa"

// One of those, in any letter case.
bool ip_parse_color(const char *text, ip_color *color);

// What a parameter accepts, for messages and the help: "a whole number from 0 to 1000".
void ip_describe_parameter(const ip_parameter *parameter, ip_text *text);

IP_END_C
