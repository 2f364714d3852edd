// What is asked for one image, and what has become of it. Where the recipe has several outputs, the result is a list
// with an ip_work for each, which says all that a run for that output alone would say.
#pragma once

#include "work/recipe.h"

IP_BEGIN_C

typedef enum ip_place { IP_RAN_NOWHERE, IP_RAN_ON_CPU, IP_RAN_ON_GPU } ip_place;

typedef struct ip_ran {
    ip_place decode, stages, encode;
} ip_ran;

typedef struct ip_work {
    // The request.
    size_t index;
    ip_bytes input;
    ip_format named_format;    // by the input's suffix
    ip_format output_format;   // unless the recipe lists formats; IP_FORMAT_NONE: decode and measure only
    const char *output_suffix; // of the output's name, without the dot, in any letter case; may be NULL
    bool replaces_input;       // keeps all metadata by default, and fails rather than lose what it cannot carry
    uint64_t draw_key;         // the client's number for this image; with the recipe's seed it decides every draw
    ip_output_set skipped;     // outputs that are not to be made; at least one must be left

    // The result. What it points at lasts until the executor's next image or batch.
    int output_number;
    struct ip_work *next_output;
    ip_error error; // IP_ERROR_NONE when all went well
    ip_header header;
    bool is_planned;
    ip_changes changes; // by the plan, as is all down to `shape`
    const char *drawn;  // the whole pipeline as plain stages; NULL if it has no random ones
    int upright_width, upright_height;
    ip_geometry geometry;        // from the upright source to the result
    ip_geometry stored_geometry; // from the source as it is stored
    bool only_moved;             // turned or cropped at most, with nothing filled in
    ip_shape shape;
    ip_ran ran;
    ip_measurement measurements[IP_MAX_REPORTS]; // by report slot
    ip_encoded output;
} ip_work;

IP_END_C
