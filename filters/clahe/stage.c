#include "clahe/clahe.h"

enum { CLIP, TILES };

static ip_rect reads_everything(const ip_step *step, ip_rect target) {
    (void)target;
    return (ip_rect){0, 0, step->source.width, step->source.height};
}

static const ip_operation operation = {
    .name = "clahe",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_clahe_rows),
    .gpu = IP_GPU(ip_clahe_launch),
    .reads = reads_everything,
};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    int tiles = use->values[TILES].integer, levels = ip_top_level(source.sample) + 1;
    // Unless both sides divide, OpenCV lengthens both.
    int more = source.width % tiles || source.height % tiles;
    int width = source.width / tiles + more, height = source.height / tiles + more;
    double area = (double)width * height, clip = use->values[CLIP].number;
    if (area > INT32_MAX)
        return ip_fail(error, IP_ERROR_INPUT, "a tile is over the limit of 2^31 pixels; ask for more tiles");
    ip_step *step = ip_add_step(planner, &operation, source, sizeof(ip_clahe), error);
    if (!step)
        return false;
    *(ip_clahe *)step->constants = (ip_clahe){
        .tiles = tiles,
        .tile_width = width,
        .tile_height = height,
        .levels = levels,
        .most_count = (uint32_t)(clip > 0 ? fmin(fmax(clip * area / levels, 1), area) : area),
        .per_tile_width = 1 / (float)width,
        .per_tile_height = 1 / (float)height,
        .levels_per_count = (float)(levels - 1) / (float)area,
    };
    size_t row_of_tables = (size_t)tiles * (size_t)levels;
    step->variant = (int)source.sample;
    step->strip_rows = source.height; // each call makes its own tables
    step->cpu_scratch_size = IP_CLAHE_CPU_COUNTS * sizeof(uint32_t) + source.width * sizeof(ip_clahe_between) +
                             2 * row_of_tables * sizeof(uint16_t);
    step->gpu_scratch_size = row_of_tables * tiles * ip_color_channels(source.channels) * sizeof(uint32_t);
    return true;
}

const ip_stage ip_stage_clahe = {
    .name = "clahe",
    .summary = "Raise local contrast, up to a limit",
    .description = "Each tile of a grid is equalised by its own histogram, in which no level counts more than clip "
                   "times the average, and each pixel blends the four nearest tiles. It is meant for gray; a colour "
                   "image has each channel treated alone, which shifts hues. Alpha stays.",
    .pattern = "histogram, scan, gather",
    .equal_to = "cv2.createCLAHE",
    .parameters =
        {
            [CLIP] = {"clip", "the limit on the gain in contrast; 0 for none", IP_NUMBER, 0, 65536, .fallback = "2"},
            [TILES] = {"tiles", "along each side", IP_INTEGER, 1, 64, .fallback = "8"},
        },
    .examples = {"clahe", "clahe:40,tiles=3", "clahe:0,tiles=1"},
    .takes_16_bits = true,
    .plan = plan,
};
