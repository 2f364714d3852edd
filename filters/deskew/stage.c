#include "deskew/shear.h"
#include "deskew/skew.h"
#include "shared/measure/side.h"

#include <math.h>

enum { MAX, EXPAND };

static const char *const answers[] = {"no", "yes", NULL};

static const ip_operation find_skew = {
    .name = "find skew",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_skew_rows),
    .gpu = IP_GPU(ip_skew_launch),
    .reads = ip_side_work_reads,
    .measurement_words = IP_SKEW_WORDS,
};

// Of several images, the mean.
static double degrees_of(ip_measurement skew) {
    double sum = (double)skew.words[IP_SKEW_CLOCKWISE] - (double)skew.words[IP_SKEW_ANTICLOCKWISE];
    return sum / (100 * (double)skew.words[IP_SKEW_IMAGES]);
}

static void write_json(ip_measurement skew, ip_text *json) {
    ip_text_add_double(json, degrees_of(skew));
}

static void show(ip_measurement skew, int columns, ip_text *text) {
    (void)columns;
    double turned = (double)skew.words[IP_SKEW_TURNED];
    double sum = (double)(skew.words[IP_SKEW_CLOCKWISE] + skew.words[IP_SKEW_ANTICLOCKWISE]);
    if (turned == 0) {
        ip_text_add(text, "  not turned\n");
        return;
    }
    bool several = skew.words[IP_SKEW_IMAGES] > 1;
    ip_text_format(text, several ? "  %.0f turned, by " : "  turned by ", turned);
    ip_text_add_double(text, round(sum / turned) / 100);
    ip_text_format(text, " degrees %s\n",
                   several                ? "on average"
                   : degrees_of(skew) > 0 ? "clockwise"
                                          : "anticlockwise");
}

static const ip_reporter reporter = {.operation = &find_skew, .write_json = write_json, .show = show};

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    enum { FEWEST_DEGREES = 10, CELLS_A_SIDE = 1000, MOST_ROWS = 16384 };
    ip_step *step = ip_add_step(planner, &find_skew, source, sizeof(ip_skew_search), error);
    if (!step)
        return false;
    // A narrow search would not show whether its best angle stands out.
    int most = (int)(use->values[MAX].number * 100 + 1e-6);
    int reach = ip_max(most, 100 * FEWEST_DEGREES) / IP_SKEW_COARSE_STEP + 2;
    int cell_height =
        ip_max((ip_min(source.width, source.height) + CELLS_A_SIDE / 2) / CELLS_A_SIDE, 1 + source.height / MOST_ROWS);
    ip_skew_search search = {most, 2 * reach + 1, cell_height, source.height / cell_height};
    *(ip_skew_search *)step->constants = search;
    step->strip_rows = source.height;
    step->gpu_scratch_size = sizeof(ip_skew_scores) + (size_t)IP_SKEW_STRIPS * search.rows * sizeof(int16_t) +
                             (size_t)ip_skew_bands(&search) * IP_SKEW_PANELS * sizeof(uint32_t);
    step->cpu_scratch_size = step->gpu_scratch_size + (size_t)ip_row_bytes(source) * sizeof(uint32_t);
    return true;
}

static bool plan_measured(const ip_stage_use *use, ip_measurement skew, ip_planner *planner, ip_error *error) {
    return !skew.words[IP_SKEW_TURNED] ||
           ip_add_sheared_turn(planner, degrees_of(skew), use->values[EXPAND].word, error);
}

const ip_stage ip_stage_deskew = {
    .name = "deskew",
    .summary = "Turn a page so that its lines are level",
    .description =
        "The report gets the angle by which the page was turned clockwise. It is 0, and no pixel changes, for an "
        "image without clear lines, such as a blank page or a photograph, for one within 0.1 degrees of level, and "
        "for one that would need more than max. The page turns about its centre, each channel by itself, with a "
        "cubic filter. Uncovered corners continue the tone of the paper beside them.",
    .pattern = "reduce, then gather",
    .parameters =
        {
            [MAX] = {"max", "the largest turn, in degrees", IP_NUMBER, 0, 45, .fallback = "10"},
            [EXPAND] = {"expand", "whether the canvas grows to hold all of the image", IP_WORD, .words = answers,
                        .fallback = "no"},
        },
    .examples = {"deskew", "deskew:3", "deskew:45,expand=yes"},
    .keeps_colors = true,
    .reporter = &reporter,
    .plan = plan,
    .plan_measured = plan_measured,
};
