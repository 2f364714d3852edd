#include "support/naive_color.h"
#include "support/naive_window.h"

#include <math.h>

static void make_table(const ip_image *source, ip_rect tile, int channel, double clip, float *table) {
    int counts[256] = {0}, area = tile.width * tile.height, excess = 0;
    for (int i = 0; i < area; i++)
        counts[naive_mirrored_at(source, tile.x + i % tile.width, tile.y + i / tile.width, channel)]++;
    int limit = clip > 0 ? ip_max((int)(clip * area / 256), 1) : area;
    for (int v = 0; v < 256; v++) {
        excess += ip_max(counts[v] - limit, 0);
        counts[v] = ip_min(counts[v], limit);
    }
    for (int i = 0; i < excess % 256; i++)
        counts[(size_t)i * (256 / (excess % 256))]++;
    for (int v = 0, sum = 0; v < 256; v++) {
        sum += counts[v] + excess / 256;
        table[v] = fminf(rintf((float)sum * (255.0F / (float)area)), 255);
    }
}

ip_image naive_clahe(const ip_image *source, const naive_context *context) {
    ip_shape shape = source->shape;
    int tiles = context->use->values[1].integer;
    bool fits = shape.width % tiles == 0 && shape.height % tiles == 0;
    int width = (shape.width + (fits ? 0 : tiles - shape.width % tiles)) / tiles;
    int height = (shape.height + (fits ? 0 : tiles - shape.height % tiles)) / tiles;
    ip_image result = naive_with_channels(source, shape.channels, context);
    float(*tables)[256] = ip_arena_take(context->arena, (size_t)tiles * tiles * sizeof *tables);
    for (int c = 0; c < ip_color_channels(shape.channels); c++) {
        for (int i = 0; i < tiles * tiles; i++)
            make_table(source, (ip_rect){i % tiles * width, i / tiles * height, width, height}, c,
                       context->use->values[0].number, tables[i]);
        for (int i = 0; i < shape.width * shape.height; i++) {
            int x = i % shape.width, y = i / shape.width, level = *naive_at(source, x, y, c);
            float u = (float)x * (1 / (float)width) - 0.5F, v = (float)y * (1 / (float)height) - 0.5F, along[2];
            for (int k = 0; k < 2; k++) {
                int row = ip_clamp((int)floorf(v) + k, 0, tiles - 1) * tiles;
                along[k] = tables[row + ip_max((int)floorf(u), 0)][level] * (1 - (u - floorf(u))) +
                           tables[row + ip_min((int)floorf(u) + 1, tiles - 1)][level] * (u - floorf(u));
            }
            *naive_at(&result, x, y, c) =
                (uint8_t)lrintf(along[0] * (1 - (v - floorf(v))) + along[1] * (v - floorf(v)));
        }
    }
    return result;
}
