// The operation behind filter=nearest: a gather through a table of columns and a table of rows.
#include "resize/resize_16.h"

#include <string.h>

static ip_rect reads(const ip_step *step, ip_rect target) {
    const int *columns = (const int *)step->constants + target.x;
    const int *rows = (const int *)step->constants + step->target.width + target.y;
    return (ip_rect){columns[0], rows[0], columns[target.width - 1] + 1 - columns[0],
                     rows[target.height - 1] + 1 - rows[0]};
}

static bool trim_target(ip_step *step, ip_rect kept, ip_arena *arena) {
    (void)arena;
    int *table = step->constants;
    memmove(table, table + kept.x, (size_t)kept.width * sizeof *table);
    memmove(table + kept.width, table + step->target.width + kept.y, (size_t)kept.height * sizeof *table);
    step->constants_size = (size_t)(kept.width + kept.height) * sizeof *table;
    return true;
}

static void trim_source(ip_step *step, ip_rect kept) {
    int *table = step->constants;
    for (int i = 0; i < step->target.width + step->target.height; i++)
        table[i] -= i < step->target.width ? kept.x : kept.y;
}

static void reverse(int *indices, int count) {
    for (int low = 0, high = count - 1; low < high; low++, high--) {
        int index = indices[low];
        indices[low] = indices[high];
        indices[high] = index;
    }
}

static void move_indices(int *indices, int count, bool reversed, ip_span part, bool mirrored) {
    if (reversed != mirrored)
        reverse(indices, count);
    for (int i = 0; i < count; i++)
        indices[i] = part.first + (mirrored ? part.count - 1 - indices[i] : indices[i]);
}

static void look_behind(ip_step *step, ip_view view) {
    int *table = step->constants, count = step->target.width + step->target.height;
    int columns = view.transposed ? step->target.height : step->target.width;
    // This swaps the two tables, and leaves each reversed.
    if (view.transposed)
        reverse(table, count);
    move_indices(table, columns, view.transposed, (ip_span){view.part.x, view.part.width}, view.mirror_x);
    move_indices(table + columns, count - columns, view.transposed, (ip_span){view.part.y, view.part.height},
                 view.mirror_y);
}

#define HOOKS .reads = reads, .trim_target = trim_target, .trim_source = trim_source, .look_behind = look_behind

static const ip_operation operation = {"nearest", IP_KIND_INDEX_MAP, IP_VARIANTS(ip_nearest_rows),
                                       IP_GPU(ip_nearest_launch), HOOKS};
static const ip_operation operation_16 = {"nearest", IP_KIND_INDEX_MAP, IP_LOOPS_16(nearest), HOOKS};

// Pillow adds the scale up step by step, and its rounding errors choose between two pixels that are equally near.
static void fill_indices(int *indices, ip_resize_axis axis) {
    double scale = (double)axis.source / axis.target, place = scale * 0.5;
    for (int i = 0; i < axis.first + axis.count; i++) {
        if (i >= axis.first)
            indices[i - axis.first] = ip_min((int)place, axis.source - 1);
        place += scale;
    }
}

bool ip_add_nearest(ip_planner *planner, ip_resize_axis x, ip_resize_axis y, ip_error *error) {
    ip_shape target = ip_planner_shape(planner);
    target.width = x.count;
    target.height = y.count;
    ip_step *step = ip_add_step(planner, target.sample == IP_U16 ? &operation_16 : &operation, target,
                                (size_t)(x.count + y.count) * sizeof(int), error);
    if (!step)
        return false;
    fill_indices(step->constants, x);
    fill_indices((int *)step->constants + x.count, y);
    return true;
}
