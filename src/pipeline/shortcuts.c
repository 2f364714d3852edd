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

static bool changes_nothing(const ip_step *step) {
    return step->operation->changes_nothing && ip_same_shape(step->source, step->target) &&
           step->operation->changes_nothing(step);
}

static int join_neighbours(ip_step **steps, int count, ip_arena *arena) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        if (kept == 0 || !join(steps[kept - 1], steps[i], arena))
            steps[kept++] = steps[i];
        if (changes_nothing(steps[kept - 1]))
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

int ip_take_shortcuts(ip_step **steps, int count, ip_arena *arena) {
    count = join_neighbours(steps, count, arena);
    for (int i = count - 1; i > 0; i--)
        trim_before(steps, i, arena);
    return join_neighbours(steps, count, arena);
}
