#include "shared/table.h"

#include <string.h>

static void recognise_form(ip_table *table) {
    int threshold = 0;
    while (threshold < 255 && table->levels[threshold + 1] == 0)
        threshold++;
    bool flips = true, steps = true;
    for (int level = 0; level < IP_LEVELS; level++) {
        flips &= table->levels[level] == (level ^ table->levels[0]);
        steps &= table->levels[level] == ip_stepped(level, threshold);
    }
    table->form = flips ? IP_TABLE_FLIP : steps ? IP_TABLE_STEP : IP_TABLE_ANY;
    table->operand = flips ? table->levels[0] : threshold;
}

static bool join(ip_step *step, const ip_step *next, ip_arena *arena) {
    (void)arena;
    ip_table *table = step->constants;
    const ip_table *following = next->constants;
    for (int level = 0; level < IP_LEVELS; level++)
        table->levels[level] = following->levels[table->levels[level]];
    recognise_form(table);
    return true;
}

static bool changes_nothing(const ip_step *step) {
    const ip_table *table = step->constants;
    return table->form == IP_TABLE_FLIP && table->operand == 0;
}

static const ip_operation table_operation = {
    .name = "table",
    .kind = IP_KIND_POINT,
    .cpu = IP_VARIANTS(ip_table_rows),
    .gpu = IP_GPU(ip_table_launch),
    .join = join,
    .changes_nothing = changes_nothing,
};

bool ip_add_table(ip_planner *planner, const uint8_t *levels, ip_error *error) {
    ip_step *step = ip_add_step(planner, &table_operation, ip_planner_shape(planner), sizeof(ip_table), error);
    if (!step)
        return false;
    ip_table *table = step->constants;
    memcpy(table->levels, levels, IP_LEVELS);
    recognise_form(table);
    return true;
}

ip_step *ip_add_measured_tables(ip_planner *planner, const ip_operation *operation, ip_error *error) {
    // Each CPU call makes the tables again, which takes about as long as a tenth of this many pixels.
    enum { PIXELS_WORTH_A_CALL = 128 << 10 };
    ip_shape shape = ip_planner_shape(planner);
    if (!ip_add_step(planner, &ip_histogram_operation, shape, 0, error))
        return NULL;
    ip_step *step = ip_add_step(planner, operation, shape, 0, error);
    if (!step)
        return NULL;
    step->gpu_scratch_size = (size_t)ip_color_channels(shape.channels) * IP_LEVELS;
    step->strip_rows = ip_max(1, PIXELS_WORTH_A_CALL / shape.width);
    return step;
}
