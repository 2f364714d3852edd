#include "pipeline/stage.h"

// The decoder has done the work, since only it sees the profile.
static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)use, (void)source, (void)planner, (void)error;
    return true;
}

const ip_stage ip_stage_srgb = {
    .name = "srgb",
    .summary = "Convert from the embedded colour profile to sRGB",
    .description =
        "Converts from the file's ICC profile with the perceptual intent; gray stays gray, with sRGB's curve. "
        "The output carries no profile, which viewers take for sRGB. A file without a profile stays as it "
        "is. The stage comes first, and runs on the host as part of decoding.",
    .pattern = "map",
    .equal_to = "Little CMS",
    .examples = {"srgb"},
    .placement = IP_IN_DECODER,
    .plan = plan,
};
