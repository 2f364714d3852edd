#include "support/naive_sizes.h"

#include <math.h>
#include <string.h>

typedef struct filter {
    const char *name;
    double support;
} filter;

static double sine_ratio(double x) {
    return x == 0 ? 1 : sin(M_PI * x) / (M_PI * x);
}

static double response(const filter *kind, double x) {
    double d = fabs(x), a = -0.5;
    if (strcmp(kind->name, "box") == 0)
        return -0.5 < x && x <= 0.5 ? 1 : 0;
    if (strcmp(kind->name, "lanczos") == 0)
        return -3 <= x && x < 3 ? sine_ratio(x) * sine_ratio(x / 3) : 0;
    if (d >= kind->support)
        return 0;
    if (strcmp(kind->name, "bilinear") == 0)
        return 1 - d;
    return d < 1 ? ((a + 2) * d - (a + 3)) * d * d + 1 : (((d - 5) * d + 8) * d - 4) * a;
}

static uint8_t *along(const ip_image *image, bool vertical, int place, int other) {
    return vertical ? naive_at(image, other, place, 0) : naive_at(image, place, other, 0);
}

static uint8_t clipped(int64_t value) {
    return (uint8_t)(value < 0 ? 0 : value > 255 ? 255 : value);
}

static void mix(const ip_image *source, bool vertical, int low, int high, int other, const int64_t *weights,
                uint8_t *result) {
    int channels = source->shape.channels, last = channels - 1;
    for (int c = 0; c < channels; c++) {
        int64_t plain = 0, weighted = 0, alpha = 0;
        bool uniform = true;
        for (int k = low; k < high; k++) {
            const uint8_t *tap = along(source, vertical, k, other);
            plain += weights[k] * tap[c];
            weighted += weights[k] * tap[last] * tap[c];
            alpha += weights[k] * tap[last];
            uniform &= tap[last] == along(source, vertical, low, other)[last];
        }
        bool by_alpha = channels % 2 == 0 && c != last && !uniform && alpha > 0;
        result[c] = clipped(by_alpha ? (2 * weighted + alpha) / (2 * alpha) : (plain + (1 << 21)) >> 22);
    }
}

// Makes `kept` pixels from `skipped` on, of a pass to `size` pixels.
static ip_image pass(ip_image source, bool vertical, int size, int skipped, int kept, const filter *kind,
                     const naive_context *context) {
    ip_shape shape = source.shape;
    int before = vertical ? shape.height : shape.width, others = vertical ? shape.width : shape.height;
    *(vertical ? &shape.height : &shape.width) = kept;
    ip_image result = naive_image(context, shape);
    int64_t *weights = ip_arena_take(context->arena, (size_t)before * sizeof *weights);
    double scale = (double)before / size, stretch = fmax(scale, 1), nearest = scale / 2;
    for (int i = 0; i < skipped; i++)
        nearest += scale;
    for (int i = skipped; i < skipped + kept; i++) {
        double centre = (i + 0.5) * scale, total = 0;
        int low = (int)fmax(centre - kind->support * stretch + 0.5, 0);
        int high = (int)fmin(centre + kind->support * stretch + 0.5, before);
        for (int k = low; k < high; k++)
            total += response(kind, (k - centre + 0.5) * (1 / stretch));
        for (int k = low; k < high; k++)
            weights[k] = total ? llround(response(kind, (k - centre + 0.5) * (1 / stretch)) / total * 4194304) : 0;
        for (int other = 0; other < others; other++) {
            uint8_t *pixel = along(&result, vertical, i - skipped, other);
            if (kind->support == 0 || size == before)
                memcpy(pixel, along(&source, vertical, (int)nearest, other), (size_t)shape.channels);
            else
                mix(&source, vertical, low, high, other, weights, pixel);
        }
        nearest += scale;
    }
    return result;
}

ip_image naive_resize(const ip_image *source, const naive_context *context) {
    static const filter filters[] = {{"lanczos", 3}, {"bicubic", 2}, {"bilinear", 1}, {"box", 0.5}, {"nearest", 0}};
    const ip_value *values = context->use->values;
    const filter *kind = filters;
    while (strcmp(kind->name, values[4].text) != 0)
        kind++;
    int64_t size[2], kept[2];
    naive_resize_sizes(values, source->shape, size, kept);
    int64_t lost[2] = {source->shape.width - size[0], source->shape.height - size[1]};
    bool vertical =
        lost[1] > 0 && (strcmp(values[13].text, "pillow13") == 0 ? lost[1] > 2 * lost[0]
                                                                 : source->shape.height > 100 * source->shape.width);
    ip_image image = *source;
    for (int i = 0; i < 2; i++, vertical = !vertical) {
        int skipped = (int)rint((double)(size[vertical] - kept[vertical]) / 2);
        image = pass(image, vertical, (int)size[vertical], skipped, (int)kept[vertical], kind, context);
    }
    return image;
}
