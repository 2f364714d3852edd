// The two filtering operations, and the order in which they run.
#include "resize/table.h"
#include "resize/weights.h"

static const ip_operation width_operation, height_operation;

static bool runs_along_rows(const ip_step *step) {
    return step->operation == &width_operation;
}

// A rectangle as a pass sees it.
typedef struct extent {
    ip_span along, across;
} extent;

static extent extent_of(ip_rect rect, bool along_rows) {
    ip_span x = {rect.x, rect.width}, y = {rect.y, rect.height};
    return along_rows ? (extent){x, y} : (extent){y, x};
}

static ip_span span_read(const ip_resize_pass *pass, ip_span targets) {
    ip_span low = ip_source_span(pass, ip_footprint_of(pass, targets.first).pixels);
    ip_span high = ip_source_span(pass, ip_footprint_of(pass, targets.first + targets.count - 1).pixels);
    return (ip_span){low.first, high.first + high.count - low.first};
}

static ip_rect reads(const ip_step *step, ip_rect target) {
    const ip_resize_pass *pass = step->constants;
    ip_span span = span_read(pass, extent_of(target, runs_along_rows(step)).along);
    return runs_along_rows(step) ? (ip_rect){span.first, target.y + pass->across, span.count, target.height}
                                 : (ip_rect){target.x + pass->across, span.first, target.width, span.count};
}

static bool trim_target(ip_step *step, ip_rect kept, ip_arena *arena) {
    (void)arena;
    ip_resize_pass *pass = step->constants;
    extent part = extent_of(kept, runs_along_rows(step));
    pass->axis.first += pass->direction > 0 ? part.along.first : pass->axis.count - part.along.first - part.along.count;
    pass->axis.count = part.along.count;
    pass->across += part.across.first;
    return true;
}

static void trim_source(ip_step *step, ip_rect kept) {
    ip_resize_pass *pass = step->constants;
    extent part = extent_of(kept, runs_along_rows(step));
    pass->origin += pass->direction * part.along.first;
    pass->across -= part.across.first;
}

// Rounding makes the weights of an axis not quite symmetric, so a mirrored pass runs the same axis backwards.
static void look_behind(ip_step *step, ip_view view) {
    ip_resize_pass *pass = step->constants;
    int lines = runs_along_rows(step) ? step->target.height : step->target.width;
    bool along_rows = runs_along_rows(step) != view.transposed;
    extent part = extent_of(view.part, along_rows);
    if (along_rows ? view.mirror_x : view.mirror_y) {
        pass->origin += pass->direction * (part.along.count - 1);
        pass->direction = -pass->direction;
    }
    if (along_rows ? view.mirror_y : view.mirror_x)
        pass->across = part.across.count - pass->across - lines;
    pass->origin -= pass->direction * part.along.first;
    pass->across += part.across.first;
    step->operation = along_rows ? &width_operation : &height_operation;
}

static size_t listed_bytes(const ip_resize_pass *pass) {
    return pass->filter == IP_LANCZOS ? (size_t)pass->axis.count * (size_t)pass->most_taps * sizeof(int) : 0;
}

static void complete(ip_step *step) {
    static ip_lanczos_lister *const list_lanczos[] = IP_VARIANTS(ip_list_lanczos);
    ip_resize_pass *pass = step->constants;
    ip_tap_table *table = ip_table_room(pass);
    *table = (ip_tap_table){PTHREAD_MUTEX_INITIALIZER, 0, ip_tap_pitch(pass->most_taps)};
    if (pass->filter == IP_LANCZOS)
        list_lanczos[ip_isa_detect()](pass, table + 1);
    step->constants_size = sizeof *pass + listed_bytes(pass);

    size_t panel_pixels = ip_pixels_under(pass, ip_min(pass->axis.count, IP_PANEL_TARGETS)) + IP_PANEL_ALIGNMENT - 1;
    pass->panel_steps = (int)ip_divide_up(panel_pixels, IP_PANEL_STEP_TAPS);
    step->gpu_scratch_size = ip_divide_up((size_t)pass->axis.count, IP_PANEL_TARGETS) *
                             (IP_PANEL_TARGETS * sizeof(ip_span) + (size_t)pass->panel_steps * IP_PANEL_STEP_BYTES);
    if (runs_along_rows(step)) {
        int channels = step->target.channels, planes = channels + (ip_has_alpha(channels) ? 2 * (channels - 1) : 0);
        step->cpu_scratch_size = (size_t)ip_resize_window(pass) * planes * IP_RESIZE_BAND * sizeof(int16_t);
        step->strip_rows = IP_RESIZE_BAND;
    }
}

#define PASS_HOOKS                                                                                                     \
    .kind = IP_KIND_WINDOW, .shares_gpu_scratch = true, .reads = reads, .trim_target = trim_target,                    \
    .trim_source = trim_source, .look_behind = look_behind, .complete = complete

static const ip_operation width_operation = {.name = "resize width",
                                             .cpu = IP_VARIANTS(ip_resize_width_rows),
                                             .gpu = IP_GPU(ip_resize_width_launch),
                                             PASS_HOOKS};

static const ip_operation height_operation = {.name = "resize height",
                                              .cpu = IP_VARIANTS(ip_resize_height_rows),
                                              .gpu = IP_GPU(ip_resize_height_launch),
                                              PASS_HOOKS};

ip_resize_pass ip_resize_pass_for(ip_filter filter, ip_resize_axis axis) {
    ip_resize_pass pass = {.scale = (double)axis.source / axis.target, .filter = filter, .axis = axis, .direction = 1};
    // The margin covers the rounding of a span's ends.
    pass.most_taps = ip_min((int)(2 * ip_reach(&pass) + 1e-6) + 1, axis.source);
    return pass;
}

// With room for the tables, which stays untouched for now. The CPU's first serves as Lanczos's workspace.
static ip_resize_pass *take_constants(ip_resize_pass pass, ip_arena *arena) {
    pass.cpu_table_offset =
        ip_round_up(sizeof pass + listed_bytes(&pass) + IP_LANCZOS_SLACK * sizeof(int), IP_ALIGNMENT);
    size_t table_bytes =
        ip_max_size((size_t)pass.axis.count * ip_tap_pitch(pass.most_taps), ip_lanczos_workspace_size(&pass));
    ip_resize_pass *constants = ip_arena_take(arena, pass.cpu_table_offset + sizeof(ip_tap_table) + table_bytes);
    if (constants)
        *constants = pass;
    return constants;
}

static bool add_pass(ip_planner *planner, ip_resize_pass pass, bool along_rows, ip_span across, ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    target.width = along_rows ? pass.axis.count : across.count;
    target.height = along_rows ? across.count : pass.axis.count;
    ip_step *step = ip_add_step(planner, along_rows ? &width_operation : &height_operation, target, 0, error);
    if (!step)
        return false;
    pass.across = across.first;
    step->constants = take_constants(pass, ip_planner_arena(planner));
    return step->constants || ip_fail_memory(error);
}

static bool starts_with_height(ip_pass_order order, ip_resize_axis x, ip_resize_axis y) {
    if (y.target >= y.source)
        return false;
    return order == IP_PILLOW_12 ? y.source > (int64_t)100 * x.source : y.source - y.target > 2 * (x.source - x.target);
}

bool ip_add_resize_passes(ip_planner *planner, ip_filter filter, ip_pass_order order, ip_resize_axis x,
                          ip_resize_axis y, ip_error *error) {
    bool width_first = x.source != x.target && !starts_with_height(order, x, y);
    ip_resize_pass early = ip_resize_pass_for(filter, width_first ? x : y),
                   late = ip_resize_pass_for(filter, width_first ? y : x);
    if (late.axis.source == late.axis.target)
        return add_pass(planner, early, width_first, (ip_span){late.axis.first, late.axis.count}, error);
    ip_span needed = span_read(&late, (ip_span){0, late.axis.count});
    late.origin = needed.first;
    return add_pass(planner, early, width_first, needed, error) &&
           add_pass(planner, late, !width_first, (ip_span){0, early.axis.count}, error);
}
