#include "affine/warp.h"

#include "shared/color_word.h"

#include <math.h>

const char *const ip_warp_filter_names[] = {"nearest", "bilinear", "bicubic", NULL};

static ip_rect reads_everything(const ip_step *step, ip_rect target) {
    (void)target;
    return (ip_rect){0, 0, step->source.width, step->source.height};
}

#define WARP .name = "warp", .cpu = IP_VARIANTS(ip_warp_rows), .gpu = IP_GPU(ip_warp_launch), .reads = reads_everything

static const ip_operation picking = {WARP, .kind = IP_KIND_INDEX_MAP}, blending = {WARP, .kind = IP_KIND_WINDOW};

static const ip_operation operations_16[] = {
    [IP_WARP_FILTER_NEAREST] = {"warp", IP_KIND_INDEX_MAP, IP_LOOPS_16(warp_nearest), .reads = reads_everything},
    [IP_WARP_FILTER_BILINEAR] = {"warp", IP_KIND_WINDOW, IP_LOOPS_16(warp_bilinear), .reads = reads_everything},
    [IP_WARP_FILTER_BICUBIC] = {"warp", IP_KIND_WINDOW, IP_LOOPS_16(warp_bicubic), .reads = reads_everything},
};

static bool fits_fixed_point(ip_geometry map, ip_shape target) {
    for (int corner = 0; corner < 4; corner++) {
        int x = corner % 2 * target.width, y = corner / 2 * target.height;
        if (fabs(x * map.a + y * map.b + map.c) >= 32768 || fabs(x * map.d + y * map.e + map.f) >= 32768)
            return false;
    }
    return true;
}

static ip_warp_method method_for(ip_warp_filter filter, ip_geometry map, ip_shape target) {
    if (filter != IP_WARP_FILTER_NEAREST)
        return filter == IP_WARP_FILTER_BILINEAR ? IP_WARP_BILINEAR : IP_WARP_BICUBIC;
    if (map.b == 0 && map.d == 0)
        return IP_WARP_LISTED;
    return fits_fixed_point(map, target) ? IP_WARP_FIXED : IP_WARP_STEPPED;
}

static uint32_t fixed(double value) {
    return (uint32_t)(int64_t)floor(value * 65536 + 0.5);
}

static ip_fixed_axis fixed_axis(double along_row, double down, double offset) {
    return (ip_fixed_axis){fixed(offset + along_row * 0.5 + down * 0.5), fixed(along_row), fixed(down)};
}

static void list_axis(double scale, double offset, int source_size, int count, int *list) {
    double place = offset + scale * 0.5;
    for (int i = 0; i < count; i++) {
        list[i] = ip_index_under(place, source_size);
        place += scale;
    }
}

static void list_row_starts(ip_geometry map, int count, ip_point *list) {
    list[0] = (ip_point){map.c + map.b * 0.5 + map.a * 0.5, map.f + map.e * 0.5 + map.d * 0.5};
    for (int y = 1; y < count; y++)
        list[y] = (ip_point){list[y - 1].x + map.b, list[y - 1].y + map.e};
}

static size_t list_bytes(ip_warp_method method, ip_shape target) {
    if (method == IP_WARP_LISTED)
        return ((size_t)target.width + (size_t)target.height) * sizeof(int);
    return method == IP_WARP_STEPPED ? (size_t)target.height * sizeof(ip_point) : 0;
}

static ip_geometry inverse_of(ip_geometry map) {
    double determinant = map.a * map.e - map.b * map.d;
    return (ip_geometry){map.e / determinant,  -map.b / determinant, (map.b * map.f - map.e * map.c) / determinant,
                         -map.d / determinant, map.a / determinant,  (map.d * map.c - map.a * map.f) / determinant};
}

bool ip_add_warp(ip_planner *planner, ip_geometry to_source, int width, int height, ip_warp_filter filter,
                 ip_color fill, ip_error *error) {
    ip_shape source = ip_planner_shape(planner), target = source;
    target.width = width;
    target.height = height;
    ip_warp_method method = method_for(filter, to_source, target);
    const ip_operation *operation = source.sample == IP_U16            ? &operations_16[filter]
                                    : filter == IP_WARP_FILTER_NEAREST ? &picking
                                                                       : &blending;
    ip_step *step = ip_add_step(planner, operation, target, sizeof(ip_warp) + list_bytes(method, target), error);
    if (!step)
        return false;
    step->variant = (int)method;
    ip_warp *warp = step->constants;
    *warp = (ip_warp){to_source, .method = method, .fill = ip_color_word(fill, source.channels)};
    if (method == IP_WARP_FIXED) {
        warp->x = fixed_axis(to_source.a, to_source.b, to_source.c);
        warp->y = fixed_axis(to_source.d, to_source.e, to_source.f);
    } else if (method == IP_WARP_LISTED) {
        list_axis(to_source.a, to_source.c, source.width, width, (int *)(warp + 1));
        list_axis(to_source.e, to_source.f, source.height, height, (int *)(warp + 1) + width);
    } else if (method == IP_WARP_STEPPED) {
        list_row_starts(to_source, height, (ip_point *)(warp + 1));
    }
    ip_planner_move(planner, inverse_of(to_source));
    return true;
}
