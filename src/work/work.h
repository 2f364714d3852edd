// One image on its way from file bytes to file bytes.
#pragma once

#include "os/mapping.h"
#include "work/plan_cache.h"
#include "work/state.h"
#include "work/timings.h"

IP_BEGIN_C

// What a worker thread keeps from one image to the next, on either device.
typedef struct ip_workshop {
    const ip_recipe *recipe;
    int threads; // for one image
    ip_plan_cache plans;
    ip_arena inputs;  // files, headers and decoded pixels: emptied after each batch
    ip_arena scratch; // everything after decoding: emptied after each image
    ip_timings timings;
} ip_workshop;

// With one thread, and no memory yet.
ip_workshop ip_workshop_for(const ip_recipe *recipe);

// Both forget every image. The first keeps their memory for the next ones, and the second gives it back.
void ip_workshop_reset(ip_workshop *shop);
void ip_workshop_shed(ip_workshop *shop);

// Leaves the timings.
void ip_workshop_free(ip_workshop *shop);

// The host's part of the way. Each of these fails into `work->error`.
bool ip_work_read_header(ip_workshop *shop, ip_work *work);
const ip_cached_plan *ip_work_plan(ip_workshop *shop, ip_work *work);
bool ip_work_decode(ip_workshop *shop, ip_work *work, ip_arena *arena, ip_image *image); // which the caller allocated
bool ip_work_output_metadata(ip_workshop *shop, ip_work *work, ip_shape picture, ip_metadata *metadata);
bool ip_work_encode(ip_workshop *shop, ip_work *work, const ip_image *result);

// Before all those, where the recipe asks for pages: makes the work the first of them. The caller closes `page.pages`.
// `mapping` holds the input, or is NULL.
bool ip_work_open_pages(const ip_workshop *shop, ip_work *work, const ip_mapping *mapping);

ip_encode_options ip_work_encode_options(const ip_workshop *shop, const ip_work *work);

// The shape that the output format sees: for an image format, planes are one tall gray picture.
ip_shape ip_work_picture_shape(const ip_work *work, ip_shape result);

IP_END_C
