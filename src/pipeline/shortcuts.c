#include "pipeline/shortcuts.h"

#include <stdio.h>
#include <string.h>

static void join_labels(ip_step *step, const ip_step *next, ip_arena *arena) {
    enum { LONGEST_LABEL = 64 };
    size_t size = strlen(step->label) + strlen(next->label) + 2;
    char *label = size <= LONGEST_LABEL && step->label != next->label ? ip_arena_take(arena, size) : NULL;
    if (label) {
        snprintf(label, size, "%s+%s", step->label, next->label);
        step->label = label;
    }
}

static bool join(ip_step *step, const ip_step *next, ip_arena *arena) {
    if (step->operation != next->operation || !step->operation->join || !step->operation->join(step, next, arena))
        return false;
    step->target = next->target;
    join_labels(step, next, arena);
    return true;
}

static int join_neighbours(ip_step **steps, int count, ip_arena *arena) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (kept == 0 || !join(steps[kept - 1], steps[i], arena))
            steps[kept++] = steps[i];
        if (ip_step_changes_nothing(steps[kept - 1]))
            kept--;
    }
    return kept;
}

static void resize_shape(ip_shape *shape, ip_rect rect) {
    shape->width = rect.width;
    shape->height = rect.height;
}

// When a step reads only a part of its source, the step that makes this source need make no more. Point steps between
// the two do not care where their pixels stand.
static void trim_before(ip_step **steps, int reader_index, ip_arena *arena) {
    ip_step *reader = steps[reader_index];
    if (!reader->operation->trim_source)
        return;
    ip_rect kept = ip_step_reads(reader, (ip_rect){0, 0, reader->target.width, reader->target.height});
    if (kept.width < 1 || kept.height < 1 ||
        (kept.width == reader->source.width && kept.height == reader->source.height))
        return;

    int maker_index = reader_index - 1;
    while (maker_index >= 0 && steps[maker_index]->operation->kind == IP_KIND_POINT)
        maker_index--;
    if (maker_index < 0)
        return;
    ip_step *maker = steps[maker_index];
    if (!maker->operation->trim_target || !maker->operation->trim_target(maker, kept, arena))
        return;
    reader->operation->trim_source(reader, kept);
    for (int i = maker_index; i < reader_index; i++) {
        resize_shape(&steps[i]->target, kept);
        resize_shape(&steps[i + 1]->source, kept);
    }
}

static size_t pixel_count(ip_shape shape) {
    return (size_t)shape.width * (size_t)shape.height;
}

static bool is_plain_point(const ip_step *step) {
    return step->operation->kind == IP_KIND_POINT && step->target.sample == step->source.sample &&
           step->target.layout == IP_INTERLEAVED;
}

static bool turns(ip_view view) {
    return view.mirror_x || view.mirror_y || view.transposed;
}

// Point steps that go first must also do what the view leaves out.
static bool may_pass_points(const ip_step *viewer, ip_view view) {
    return turns(view) && 2 * pixel_count(viewer->target) >= pixel_count(viewer->source);
}

// The step after which a view has the fewest bytes to move; `index` if that is where it stands.
static int cheapest_place(ip_step *const *steps, int count, int index, ip_view view) {
    size_t least = pixel_count(steps[index]->target) * (size_t)steps[index]->target.channels;
    bool passes_points = may_pass_points(steps[index], view);
    int place = index;
    for (int i = index + 1; i < count; i++) {
        if (steps[i]->operation->look_behind)
            passes_points = true;
        else if (!passes_points || !is_plain_point(steps[i]))
            break;
        size_t bytes = turns(view) ? pixel_count(steps[i]->target) * (size_t)steps[i]->target.channels : 0;
        if (bytes < least) {
            least = bytes;
            place = i;
        }
    }
    return place;
}

// Makes `step` read the image behind the view. Returns the view that gives its former target from its new one.
static ip_view go_before(ip_step *step, ip_view view, ip_shape behind) {
    ip_rect made = {0, 0, behind.width, behind.height};
    if (step->operation->look_behind) {
        step->operation->look_behind(step, view);
        made.width = view.transposed ? step->target.height : step->target.width;
        made.height = view.transposed ? step->target.width : step->target.height;
        view.part = made;
    }
    step->source = behind;
    resize_shape(&step->target, made);
    return view;
}

static void move_view(ip_step **steps, int index, ip_view view, int place) {
    ip_step *viewer = steps[index];
    viewer->target = steps[place]->target;
    for (int i = index; i < place; i++) {
        steps[i] = steps[i + 1];
        view = go_before(steps[i], view, viewer->source);
        viewer->source = steps[i]->target;
    }
    steps[place] = viewer;
    viewer->operation->set_view(viewer, view);
}

static void delay_view(ip_step **steps, int count, int index) {
    ip_view view;
    if (ip_step_is_view(steps[index], &view))
        move_view(steps, index, view, cheapest_place(steps, count, index, view));
}

bool ip_end_with_view(ip_step **steps, int count) {
    int index = count - 1;
    while (index >= 0 && is_plain_point(steps[index]))
        index--;
    ip_view view;
    if (index < 0 || !ip_step_is_view(steps[index], &view) ||
        (index < count - 1 && !may_pass_points(steps[index], view)))
        return false;
    move_view(steps, index, view, count - 1);
    return true;
}

int ip_take_shortcuts(ip_step **steps, int count, ip_arena *arena) {
    count = join_neighbours(steps, count, arena);
    for (int i = count - 1; i > 0; i--)
        trim_before(steps, i, arena);
    count = join_neighbours(steps, count, arena);
    for (int i = count - 2; i >= 0; i--)
        delay_view(steps, count, i);
    return join_neighbours(steps, count, arena);
}
