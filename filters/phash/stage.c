#include "phash/phash.h"

#include <math.h>

static const ip_operation frequencies = {
    .name = "frequencies",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_phash_rows),
    .gpu = IP_GPU(ip_phash_launch),
    .measurement_words = IP_HASH_WORDS,
};

// Most photographs of a scraped set have a plan of their own, so the cosines are computed with the pipeline.
static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    ip_phash_basis *basis = ip_arena_take(arena, sizeof *basis);
    if (!basis)
        return ip_fail_memory(error);
    for (int place = 0; place < IP_PHASH_SIDE; place++)
        for (int frequency = 0; frequency < IP_HASH_SIDE; frequency++)
            basis->cosines[place][frequency] = cos(M_PI * frequency * (place + 0.5) / IP_PHASH_SIDE);
    use->asset = (ip_bytes){(const uint8_t *)basis, sizeof *basis};
    return true;
}

static bool plan_side(ip_planner *side, ip_error *error) {
    return ip_add_small_gray(side, IP_PHASH_SIDE, IP_PHASH_SIDE, error) &&
           ip_add_step(side, &frequencies, ip_planner_shape(side), 0, error);
}

static const ip_operation operation = {.name = "phash", .measurement_words = IP_HASH_WORDS, IP_SIDE_WORK};
static const ip_reporter reporter = {.operation = &operation, .write_json = ip_hash_write_json, .show = ip_hash_show};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    ip_step *step = ip_add_side_work(planner, &operation, plan_side, error);
    if (step)
        step->asset = use->asset;
    return step;
}

const ip_stage ip_stage_phash = {
    .name = "phash",
    .summary = "Report a hash that similar images nearly share",
    .description = "The report gets 16 hexadecimal digits. A gray copy, without alpha, is resized to 32x32 with "
                   "Lanczos, and a bit is set for each of the 8x8 lowest frequencies of its cosine transform that is "
                   "above their median. One that ties with the median, as in a flat or symmetric picture, gives 0, "
                   "where imagehash follows its rounding errors. The image passes through.",
    .pattern = "gather, reduce",
    .equal_to = "imagehash.phash on Pillow 12",
    .examples = {"phash"},
    .reporter = &reporter,
    .prepare = prepare,
    .plan = plan,
};
