// The two filtering operations, and the order in which they run.
#include "resize/weights.h"

#include <string.h>

// Whole groups are read, so that trimming the source to this span leaves every `lead` valid.
static ip_span span_read(const ip_resize_pass *pass, int first, int count) {
    const ip_taps *low = ip_taps_at(pass, first), *high = ip_taps_at(pass, first + count - 1);
    int start = low->first - low->lead;
    return (ip_span){start, high->first + high->count - start};
}

static void keep_targets(ip_step *step, int first, int count, int across) {
    ip_resize_pass *pass = step->constants;
    size_t table_size = (size_t)count * (size_t)pass->pitch;
    memmove(pass + 1, ip_taps_at(pass, first), table_size);
    step->constants_size = sizeof *pass + table_size;
    pass->across += across;
}

static void move_origin(ip_resize_pass *pass, int targets, int along, int across) {
    for (int i = 0; i < targets; i++)
        ((ip_taps *)ip_taps_at(pass, i))->first -= along;
    pass->across -= across;
}

static ip_rect width_reads(const ip_step *step, ip_rect target) {
    const ip_resize_pass *pass = step->constants;
    ip_span span = span_read(pass, target.x, target.width);
    return (ip_rect){span.first, target.y + pass->across, span.count, target.height};
}

static ip_rect height_reads(const ip_step *step, ip_rect target) {
    const ip_resize_pass *pass = step->constants;
    ip_span span = span_read(pass, target.y, target.height);
    return (ip_rect){target.x + pass->across, span.first, target.width, span.count};
}

static bool width_trim_target(ip_step *step, ip_rect kept, ip_arena *arena) {
    (void)arena;
    keep_targets(step, kept.x, kept.width, kept.y);
    return true;
}

static bool height_trim_target(ip_step *step, ip_rect kept, ip_arena *arena) {
    (void)arena;
    keep_targets(step, kept.y, kept.height, kept.x);
    return true;
}

static void width_trim_source(ip_step *step, ip_rect kept) {
    move_origin(step->constants, step->target.width, kept.x, kept.y);
}

static void height_trim_source(ip_step *step, ip_rect kept) {
    move_origin(step->constants, step->target.height, kept.y, kept.x);
}

static const ip_operation width_operation = {
    .name = "resize width",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_resize_width_rows),
    .gpu = IP_GPU(ip_resize_width_launch),
    .reads = width_reads,
    .trim_target = width_trim_target,
    .trim_source = width_trim_source,
};

static const ip_operation height_operation = {
    .name = "resize height",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_resize_height_rows),
    .gpu = IP_GPU(ip_resize_height_launch),
    .reads = height_reads,
    .trim_target = height_trim_target,
    .trim_source = height_trim_source,
};

static bool add_pass(ip_planner *planner, ip_filter filter, bool along_rows, ip_resize_axis axis, int origin,
                     ip_span across, ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    target.width = along_rows ? axis.count : across.count;
    target.height = along_rows ? across.count : axis.count;
    ip_step *step = ip_add_step(planner, along_rows ? &width_operation : &height_operation, target,
                                ip_pass_size(filter, axis), error);
    if (!step)
        return false;
    ip_resize_pass *pass = step->constants;
    pass->across = across.first;
    if (!ip_fill_pass(pass, filter, axis, origin, along_rows, ip_planner_arena(planner)))
        return ip_fail_memory(error);
    step->gpu_scratch_size =
        ip_divide_up((size_t)axis.count, IP_PANEL_TARGETS) * (size_t)pass->panel_steps * IP_PANEL_STEP_BYTES;
    if (along_rows) {
        int planes = target.channels + (ip_has_alpha(target.channels) ? 2 * (target.channels - 1) : 0);
        step->cpu_scratch_size = (size_t)ip_resize_window(pass) * planes * IP_RESIZE_BAND * sizeof(int16_t);
        step->strip_rows = IP_RESIZE_BAND;
    }
    return true;
}

bool ip_add_resize_passes(ip_planner *planner, ip_filter filter, ip_resize_axis x, ip_resize_axis y, ip_error *error) {
    // A pass rounds to 8 bits, so the order shows in the result. Pillow starts with the height of a very tall image.
    bool width_first = x.source != x.target && !(y.source > (int64_t)100 * x.source && y.target < y.source);
    ip_resize_axis early = width_first ? x : y, late = width_first ? y : x;
    if (late.source == late.target)
        return add_pass(planner, filter, width_first, early, 0, (ip_span){late.first, late.count}, error);
    ip_span needed = ip_filter_span(filter, late);
    return add_pass(planner, filter, width_first, early, 0, needed, error) &&
           add_pass(planner, filter, !width_first, late, needed.first, (ip_span){0, early.count}, error);
}
