// A small turn as three shears, each of which slides whole rows or whole columns. All pixels of such a line have the
// same cubic weights, which makes it many times as fast as a warp.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// Pixel i of line n comes from place i + (start + slope * n) / 2^32 of the same line.
typedef struct ip_shear {
    int64_t start, slope;
    int spacing; // of the lines that give the tone beyond an end
} ip_shear;

// Pixel i is the sum of the four from i + `first` on, in 64ths.
typedef struct ip_shear_taps {
    int first;
    int16_t weights[4];
} ip_shear_taps;

// Catmull and Rom's cubic, at the nearest 64th of a pixel.
IP_SHARED ip_shear_taps ip_shear_taps_at(const ip_shear *shear, int line) {
    int64_t shift = (shear->start + shear->slope * line + (1 << 25)) >> 26;
    int t = (int)(shift & 63), u = 64 - t;
    int before = -((t * u * u + 4096) >> 13), after = -((t * t * u + 4096) >> 13);
    int second = (t * (4096 + t * (256 - 3 * t)) + 4096) >> 13;
    ip_shear_taps taps = {(int)(shift >> 6) - 1,
                          {(int16_t)before, (int16_t)(64 - before - second - after), (int16_t)second, (int16_t)after}};
    return taps;
}

IP_SHARED uint8_t ip_shear_level(int16_t sum) {
    int16_t level = (int16_t)((int16_t)(sum + 32) >> 6);
    level = (int16_t)(level < 0 ? 0 : level);
    return (uint8_t)(level > 255 ? 255 : level);
}

enum { IP_SHEAR_TONE_REACH = 13 };

IP_SHARED int ip_middle_of(int a, int b, int c) {
    return ip_max(ip_min(a, b), ip_min(ip_max(a, b), c));
}

// What lies beyond an end of a line: a median of 27 samples along that edge, `step` bytes apart from `edge` on. It
// follows the paper's shading, so that a threshold finds no seam, and passes over ink and noise.
IP_SHARED uint8_t ip_shear_tone(const ip_shear *shear, const uint8_t *edge, ptrdiff_t step, int line, int first_line,
                                int lines) {
    int thirds[3];
    for (int i = 0; i < 3; i++) {
        int ninths[3];
        for (int j = 0; j < 3; j++) {
            int levels[3];
            for (int k = 0; k < 3; k++) {
                int other = line + (9 * k + 3 * j + i - IP_SHEAR_TONE_REACH) * shear->spacing;
                levels[k] = edge[(ip_clamp(other, 0, lines - 1) - first_line) * step];
            }
            ninths[j] = ip_middle_of(levels[0], levels[1], levels[2]);
        }
        thirds[i] = ip_middle_of(ninths[0], ninths[1], ninths[2]);
    }
    return (uint8_t)ip_middle_of(thirds[0], thirds[1], thirds[2]);
}

IP_SHARED uint8_t ip_tone_beside(const ip_shear *shear, const ip_image *source, bool right, int y, int channel) {
    const uint8_t *edge = source->pixels + (right ? source->shape.width - 1 : 0) * source->shape.channels + channel;
    return ip_shear_tone(shear, edge, (ptrdiff_t)source->stride, y, source->top, source->shape.height);
}

IP_SHARED uint8_t ip_tone_over_or_under(const ip_shear *shear, const ip_image *source, bool under, int x, int channel) {
    const uint8_t *edge = ip_row(source, under ? source->shape.height - 1 : 0) + channel;
    return ip_shear_tone(shear, edge, source->shape.channels, x, 0, source->shape.width);
}

// The CPU's scratch memory is lines of this many samples, with room for taps and for copying whole vectors.
static inline size_t ip_shear_line_length(ip_shape target) {
    return ip_round_up((size_t)ip_row_bytes(target), 64) + 64;
}

enum { IP_SHEAR_COLUMN_LINES = 4 + 2 + 4 * sizeof(int16_t) + 2 * sizeof(int) };

// Clockwise about the centre, onto a canvas of the same size or one that holds it all.
bool ip_add_sheared_turn(ip_planner *planner, double degrees, bool expands, ip_error *error);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_slide_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_slide_columns);
ip_gpu_launcher ip_slide_rows_launch, ip_slide_columns_launch;

IP_END_C
