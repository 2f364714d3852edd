// What is done to every image of a job, on either device. Read-only once made, so threads share it.
#pragma once

#include "codec/codec.h"
#include "pipeline/plan.h"

IP_BEGIN_C

#define IP_DEFAULT_MAX_PIXELS 500000000ULL

enum { IP_MAX_OUTPUTS = 64, IP_FORMAT_COUNT = IP_FORMAT_UNREADABLE + 1 };

// A bit for each output, by its number.
typedef uint64_t ip_output_set;

static inline int ip_first_output(ip_output_set outputs) {
    return __builtin_ctzll(outputs);
}

typedef struct ip_variant {
    const char *name;
    const ip_pipeline *pipeline; // from ip_pipeline_join: the recipe's stages, and then its own
} ip_variant;

// From 1, and up to the file's last page at most. Zeroed, no pages are asked for, and a file is its first picture.
typedef struct ip_page_range {
    int first, last;
} ip_page_range;

// An image has an output for each variant in each format, numbered with the formats running fastest.
typedef struct ip_recipe {
    const ip_pipeline *pipeline;
    const ip_variant *variants; // none: the pipeline's own result
    int variant_count;
    ip_format formats[IP_FORMAT_COUNT]; // none: the one that each ip_work brings
    int format_count;
    ip_encode_options encode;       // for all formats; a quality of 0 means that none was given
    int qualities[IP_FORMAT_COUNT]; // by ip_format, in place of that one; or 0
    ip_metadata_policy metadata;
    bool keep_orientation;
    bool palette_indices; // a palette image is read as one channel of its indices
    bool keep_depth;      // samples of 9 to 16 bits are read as IP_U16
    ip_page_range pages;
    uint64_t seed; // for random stages
    ip_color background;
    bool background_was_given;
    uint64_t max_pixels;
    ip_isa isa;
    bool literal_plan; // no planner shortcuts, for tests
    bool timed;        // fill ip_timings, which costs a little
} ip_recipe;

// The defaults of the command, with the best instruction set of this processor.
ip_recipe ip_default_recipe(const ip_pipeline *pipeline);

// At least 1. The client keeps it within IP_MAX_OUTPUTS.
int ip_recipe_output_count(const ip_recipe *recipe);

// Those that are not `skipped`.
ip_output_set ip_recipe_outputs(const ip_recipe *recipe, ip_output_set skipped);

// Of an output: its variant, or NULL; all its stages; and its format, which is `otherwise` if the recipe lists none.
const ip_variant *ip_recipe_variant(const ip_recipe *recipe, int output);
const ip_pipeline *ip_recipe_pipeline(const ip_recipe *recipe, int output);
ip_format ip_recipe_format(const ip_recipe *recipe, int output, ip_format otherwise);

// 0 if none was given.
int ip_recipe_quality(const ip_recipe *recipe, ip_format format);

// What a plan depends on beside the recipe. `flatten` and `format` count only if that lists no formats.
typedef struct ip_plan_key {
    ip_shape shape;
    int orientation;
    bool flatten; // the output format holds no alpha
    // Arrays and IP_FORMAT_NONE keep stored colours, and so ignore the profile unless the pipeline converts. Any other
    // format gets the plan's `profile`, or sRGB where it can hold none.
    ip_format format;
    ip_bytes profile;  // of the source; a plan may point at it
    uint64_t draw_key; // matters only with random stages
    ip_output_set skipped;
    int white; // of a 16-bit source, as its file states it; 0 stands for 65535
} ip_plan_key;

// With a `draw_key` of 0.
ip_plan_key ip_plan_key_of(const ip_recipe *recipe, const ip_header *header, ip_format output_format);

// Turns upright, runs the stages, and converts and flattens for the format. The plan branches where outputs part, and
// fails only for what they all share.
bool ip_recipe_plan(const ip_recipe *recipe, ip_plan_key key, ip_arena *arena, ip_plan *plan, ip_error *error);

// What follows a plan with a `pause`, given its measurements by slot.
bool ip_recipe_resume(const ip_plan *paused, const ip_measurement *measurements, ip_arena *arena, ip_plan *rest,
                      ip_error *error);

IP_END_C
