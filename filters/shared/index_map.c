#include "shared/index_map.h"

#include <string.h>

static ip_rect whole(ip_shape shape) {
    return (ip_rect){0, 0, shape.width, shape.height};
}

static bool same_rect(ip_rect a, ip_rect b) {
    return a.x == b.x && a.y == b.y && a.width == b.width && a.height == b.height;
}

static ip_rect intersect(ip_rect a, ip_rect b) {
    int left = ip_max(a.x, b.x), right = ip_min(a.x + a.width, b.x + b.width);
    int top = ip_max(a.y, b.y), bottom = ip_min(a.y + a.height, b.y + b.height);
    return left < right && top < bottom ? (ip_rect){left, top, right - left, bottom - top} : (ip_rect){0, 0, 0, 0};
}

static ip_rect swap_axes_if(bool swap, ip_rect rect) {
    return swap ? (ip_rect){rect.y, rect.x, rect.height, rect.width} : rect;
}

static ip_rect to_source(const ip_index_map *map, ip_rect target) {
    ip_rect rect = swap_axes_if(map->transposed, target);
    rect.x = map->origin_x + (map->step_x > 0 ? rect.x : 1 - rect.x - rect.width);
    rect.y = map->origin_y + (map->step_y > 0 ? rect.y : 1 - rect.y - rect.height);
    return rect;
}

static ip_rect to_target(const ip_index_map *map, ip_rect source) {
    source.x = map->step_x > 0 ? source.x - map->origin_x : map->origin_x + 1 - source.x - source.width;
    source.y = map->step_y > 0 ? source.y - map->origin_y : map->origin_y + 1 - source.y - source.height;
    return swap_axes_if(map->transposed, source);
}

// A map that shows nothing of its source gets a harmless origin, so that joined offsets cannot grow without bound.
static void set_map(ip_step *step, ip_index_map map, int width, int height) {
    map.fills = map.inside.width < width || map.inside.height < height;
    if (map.inside.width == 0)
        map.origin_x = map.origin_y = 0;
    *(ip_index_map *)step->constants = map;
    step->variant = map.transposed ? 2 : map.step_x < 0;
    // A strip of a transposed image is a narrow column of its source, which should still use whole cache lines.
    step->strip_rows = map.transposed ? 64 : 0;
}

static ip_rect reads(const ip_step *step, ip_rect target) {
    const ip_index_map *map = step->constants;
    ip_rect shown = intersect(target, map->inside);
    return shown.width ? to_source(map, shown) : shown;
}

static ip_index_map compose(const ip_index_map *first, const ip_index_map *second) {
    ip_index_map both = *first;
    ip_rect origin = to_source(first, (ip_rect){second->origin_x, second->origin_y, 1, 1});
    both.origin_x = origin.x;
    both.origin_y = origin.y;
    both.step_x *= first->transposed ? second->step_y : second->step_x;
    both.step_y *= first->transposed ? second->step_x : second->step_y;
    both.transposed = first->transposed != second->transposed;
    both.inside = intersect(second->inside, to_target(second, first->inside));
    return both;
}

static bool join(ip_step *step, const ip_step *next, ip_arena *arena) {
    (void)arena;
    const ip_index_map *first = step->constants, *second = next->constants;
    ip_index_map both = compose(first, second);
    bool first_fill_shows = !same_rect(both.inside, second->inside);
    if (first_fill_shows && second->fills && memcmp(first->fill, second->fill, (size_t)step->source.channels) != 0)
        return false;
    if (second->fills)
        memcpy(both.fill, second->fill, sizeof both.fill);
    set_map(step, both, next->target.width, next->target.height);
    return true;
}

static bool trim_target(ip_step *step, ip_rect kept, ip_arena *arena) {
    (void)arena;
    ip_index_map crop = {kept.x, kept.y, 1, 1, .inside = {0, 0, kept.width, kept.height}};
    set_map(step, compose(step->constants, &crop), kept.width, kept.height);
    return true;
}

static void trim_source(ip_step *step, ip_rect kept) {
    ip_index_map *map = step->constants;
    map->origin_x -= kept.x;
    map->origin_y -= kept.y;
}

static bool changes_nothing(const ip_step *step) {
    const ip_index_map *map = step->constants;
    return !map->transposed && map->step_x > 0 && map->step_y > 0 && !map->fills;
}

static bool get_view(const ip_step *step, ip_view *view) {
    const ip_index_map *map = step->constants;
    *view = (ip_view){to_source(map, whole(step->target)), map->step_x < 0, map->step_y < 0, map->transposed};
    return !map->fills;
}

static ip_index_map map_of(ip_view view) {
    return (ip_index_map){.origin_x = view.part.x + (view.mirror_x ? view.part.width - 1 : 0),
                          .origin_y = view.part.y + (view.mirror_y ? view.part.height - 1 : 0),
                          .step_x = view.mirror_x ? -1 : 1,
                          .step_y = view.mirror_y ? -1 : 1,
                          .transposed = view.transposed};
}

static void set_view(ip_step *step, ip_view view) {
    ip_index_map map = map_of(view);
    map.inside = whole(step->target);
    set_map(step, map, step->target.width, step->target.height);
}

#define HOOKS                                                                                                          \
    .reads = reads, .join = join, .trim_target = trim_target, .trim_source = trim_source,                              \
    .changes_nothing = changes_nothing, .get_view = get_view, .set_view = set_view

static const ip_operation operation = {"index map", IP_KIND_INDEX_MAP, IP_VARIANTS(ip_index_map_rows),
                                       IP_GPU(ip_index_map_launch), HOOKS};
static const ip_operation operation_16 = {"index map", IP_KIND_INDEX_MAP, IP_LOOPS_16(index_map), HOOKS};

// A mirrored axis starts at the far edge of its origin's pixel.
static ip_geometry geometry_of(const ip_index_map *map) {
    double x = map->step_x > 0 ? -map->origin_x : map->origin_x + 1;
    double y = map->step_y > 0 ? -map->origin_y : map->origin_y + 1;
    return map->transposed ? (ip_geometry){0, map->step_y, y, map->step_x, 0, x}
                           : (ip_geometry){map->step_x, 0, x, 0, map->step_y, y};
}

static bool add_map(ip_planner *planner, ip_index_map map, int width, int height, ip_error *error) {
    ip_shape source = ip_planner_shape(planner), target = source;
    target.width = width;
    target.height = height;
    ip_step *step =
        ip_add_step(planner, source.sample == IP_U16 ? &operation_16 : &operation, target, sizeof map, error);
    if (!step)
        return false;
    ip_planner_move(planner, geometry_of(&map));
    map.inside = intersect(whole(target), to_target(&map, whole(source)));
    set_map(step, map, width, height);
    return true;
}

bool ip_add_turn(ip_planner *planner, ip_turn turn, ip_error *error) {
    ip_shape source = ip_planner_shape(planner);
    bool mirror_x = turn == IP_TURN_FLIP_HORIZONTAL || turn == IP_TURN_180 || turn >= IP_TURN_TRANSVERSE;
    bool mirror_y =
        turn == IP_TURN_180 || turn == IP_TURN_FLIP_VERTICAL || turn == IP_TURN_90 || turn == IP_TURN_TRANSVERSE;
    ip_index_map map = map_of((ip_view){whole(source), mirror_x, mirror_y, turn >= IP_TURN_TRANSPOSE});
    ip_rect target = swap_axes_if(map.transposed, whole(source));
    return add_map(planner, map, target.width, target.height, error);
}

bool ip_add_canvas(ip_planner *planner, ip_rect area, const uint8_t *fill, ip_error *error) {
    ip_index_map map = {.origin_x = area.x, .origin_y = area.y, .step_x = 1, .step_y = 1};
    memcpy(map.fill, fill, (size_t)ip_planner_shape(planner).channels);
    return add_map(planner, map, area.width, area.height, error);
}

bool ip_add_crop(ip_planner *planner, ip_rect area, ip_error *error) {
    static const uint8_t zeros[IP_MAX_CHANNELS] = {0};
    return ip_add_canvas(planner, area, zeros, error);
}

int ip_centred_crop_start(int size, int wanted) {
    // A crop larger than the image pads it, with the odd pixel at the far end.
    if (wanted > size)
        return -((wanted - size) / 2);
    int spare = size - wanted;
    return spare / 2 + (spare % 4 == 3); // a half rounds to even
}
