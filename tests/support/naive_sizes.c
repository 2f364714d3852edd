#include "support/naive_sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE, FIT, SHORT, FILL, FILTER, WIDTH, HEIGHT, LONG, SCALE, AREA, BUCKETS, MAX, MULTIPLE, ORDER, LIKE };

// Axis `fixed` gets `side`, and the other follows.
static void follow(const double *from, int fixed, double side, double (*whole)(double), double *size) {
    double other = fmax(whole(from[1 - fixed] * side / from[fixed]), 1);
    size[fixed] = side;
    size[1 - fixed] = other;
}

static void choose_bucket(const char *text, const double *from, double *box) {
    double least = INFINITY;
    for (char *end; *text; text = end + (*end == '/')) {
        double width = (double)strtol(text, &end, 10), height = *end == 'x' ? (double)strtol(end + 1, &end, 10) : width;
        double distance = fabs(log(width / height) - log(from[0] / from[1]));
        if (distance < least - 1e-12) {
            least = distance;
            box[0] = width;
            box[1] = height;
        }
    }
}

static void choose_by_area(const ip_value *values, const double *from, double *size) {
    double step = values[MULTIPLE].given ? values[MULTIPLE].integer : 1, pixels = from[0] * from[1];
    double fewest = values[AREA].numbers[0], most = values[AREA].numbers[1];
    double rounded = rint(from[0] / step) * rint(from[1] / step) * step * step;
    for (int axis = 0; axis < 2; axis++)
        size[axis] = step * (rounded > most     ? fmax(floor(from[axis] / sqrt(pixels / most) / step), 1)
                             : rounded < fewest ? ceil(from[axis] * sqrt(fewest / pixels) / step)
                                                : rint(from[axis] / step));
}

static void choose_uncropped(const ip_value *values, const double *from, double *size) {
    int longer = from[1] > from[0];
    double limits[2] = {values[WIDTH].given ? values[WIDTH].integer : values[FIT].width,
                        values[HEIGHT].given ? values[HEIGHT].integer : values[FIT].height};
    for (int axis = 0; axis < 2; axis++)
        size[axis] = values[SCALE].given ? fmax(round(from[axis] * values[SCALE].number), 1) : from[axis];
    if (values[SIZE].given) {
        size[0] = values[SIZE].width;
        size[1] = values[SIZE].height;
    } else if (values[LIKE].given && strcmp(values[LIKE].text, "detr") == 0) {
        bool limited = from[longer] / from[1 - longer] * values[SHORT].integer > values[MAX].integer;
        double side = limited ? values[MAX].integer * from[1 - longer] / from[longer] : values[SHORT].integer;
        int fixed = from[0] >= from[1];
        if (rint(side) != from[fixed]) {
            follow(from, fixed, side, floor, size);
            size[fixed] = fmax(rint(side), 1);
        }
    } else if (values[SHORT].given) {
        follow(from, 1 - longer, values[SHORT].integer, floor, size);
        if (values[MAX].given && size[longer] > values[MAX].integer)
            follow(size, longer, values[MAX].integer, floor, size);
    } else if (values[LONG].given) {
        follow(from, longer, values[LONG].integer, round, size);
    } else if (values[AREA].given) {
        choose_by_area(values, from, size);
    } else if (!values[SCALE].given) {
        int fixed = values[FIT].given ? limits[0] * from[1] > limits[1] * from[0] : values[HEIGHT].given;
        if (limits[fixed] < from[fixed])
            follow(from, fixed, limits[fixed], round, size);
    }
}

void naive_resize_sizes(const ip_value *values, ip_shape shape, int64_t *size, int64_t *kept) {
    double from[2] = {shape.width, shape.height}, box[2] = {values[FILL].width, values[FILL].height}, scaled[2];
    if (values[BUCKETS].given)
        choose_bucket(values[BUCKETS].text, from, box);
    int fixed = box[0] * from[1] <= box[1] * from[0];
    if (box[0] > 0)
        follow(from, fixed, box[fixed], ceil, scaled);
    else
        choose_uncropped(values, from, scaled);
    for (int axis = 0; axis < 2; axis++) {
        size[axis] = (int64_t)scaled[axis];
        kept[axis] = (int64_t)(box[0] > 0 ? box[axis] : scaled[axis]);
    }
}
