#include "shared/channels/channels.h"
#include "shared/channels/drop_alpha.h"

enum { FLATTEN, DROP };

static const char *const ways[] = {[FLATTEN] = "flatten", [DROP] = "drop", NULL};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    bool opaque = use->values[0].word == DROP ? ip_add_drop_alpha(planner, error)
                                              : ip_add_flatten(planner, ip_planner_background(planner), true, error);
    return opaque && ip_add_gray_to_rgb(planner, error);
}

const ip_stage ip_stage_rgb = {
    .name = "rgb",
    .summary = "Give every image exactly three channels",
    .description = "Gray becomes three equal channels, and alpha is flattened on --background as by flatten. With "
                   "alpha=drop the colours stay as they are stored, hidden ones too.",
    .pattern = "map",
    .equal_to = "Pillow convert(\"RGB\"), with alpha=drop",
    .parameters = {{"alpha", "what becomes of it", IP_WORD, .words = ways, .fallback = "flatten", .named_only = true}},
    .examples = {"rgb", "rgb:alpha=drop"},
    .keeps_colors = true,
    .takes_16_bits = true,
    .converts_inks = true,
    .plan = plan,
};
