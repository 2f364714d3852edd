// One image on its way from file bytes to file bytes.
#pragma once

#include "work/plan_cache.h"
#include "work/timings.h"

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
    ip_format output_format;   // IP_FORMAT_NONE: decode and measure only
    const char *output_suffix; // of the output's name, without the dot, in any letter case; may be NULL
    bool replaces_input;       // keeps all metadata by default, and fails rather than lose what it cannot carry
    uint64_t draw_key;         // the client's number for this image; with the recipe's seed it decides every draw

    // The result. What it points at lasts until the executor's next image or batch.
    ip_error error; // IP_ERROR_NONE when all went well
    ip_header header;
    bool is_planned;
    ip_changes changes; // by the plan, as are the next three
    const char *drawn;  // the whole pipeline as plain stages; NULL if it has no random ones
    int upright_width, upright_height;
    ip_geometry geometry; // from the upright source to the result
    ip_shape shape;
    ip_ran ran;
    ip_measurement measurements[IP_MAX_REPORTS]; // by report slot
    ip_encoded output;
} ip_work;

// What a worker thread keeps from one image to the next, on either device.
typedef struct ip_workshop {
    const ip_recipe *recipe;
    int threads; // for one image
    ip_plan_cache plans;
    ip_arena inputs;  // files, headers and decoded pixels: emptied after each batch
    ip_arena scratch; // everything after decoding: emptied after each image
    ip_timings timings;
} ip_workshop;

// The host's part of the way. Each of these fails into `work->error`.
bool ip_work_read_header(ip_workshop *shop, ip_work *work);
const ip_cached_plan *ip_work_plan(ip_workshop *shop, ip_work *work);
bool ip_work_decode(ip_workshop *shop, ip_work *work, ip_arena *arena, ip_image *image); // which the caller allocated
bool ip_work_judge(ip_workshop *shop, ip_work *work); // by its `measurements`, after the stages
bool ip_work_output_metadata(ip_workshop *shop, ip_work *work, ip_shape picture, ip_metadata *metadata);
bool ip_work_encode(ip_workshop *shop, ip_work *work, const ip_image *result);

ip_encode_options ip_work_encode_options(const ip_workshop *shop, const ip_work *work);

// The shape that the output format sees: for an image format, planes are one tall gray picture.
ip_shape ip_work_picture_shape(const ip_work *work, ip_shape result);

IP_END_C
