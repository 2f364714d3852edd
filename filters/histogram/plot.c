// The whole run's histogram as a picture: a panel for each kind of image met, with a filled curve for each channel.
#include "histogram/histogram.h"

#include <string.h>

enum {
    BAR_WIDTH = 3,
    CURVE_HEIGHT = 280,
    MARGIN = 32,
    PANEL_WIDTH = IP_LEVELS * BAR_WIDTH + 2 * MARGIN,
    PANEL_HEIGHT = CURVE_HEIGHT + 2 * MARGIN,
    DOT = 2, // of the digits
};

// Paints over what is there, by the colour's alpha.
static void paint(const ip_image *picture, ip_rect area, ip_color color) {
    const int ink[3] = {color.red, color.green, color.blue};
    for (int y = area.y; y < area.y + area.height; y++) {
        uint8_t *samples = ip_row(picture, y);
        for (int i = 3 * area.x; i < 3 * (area.x + area.width); i++)
            samples[i] = (uint8_t)((ink[i % 3] * color.alpha + samples[i] * (255 - color.alpha) + 127) / 255);
    }
}

static void write_number(const ip_image *picture, int number, int centre, int top, ip_color color) {
    // Three dots by five, an octal digit a row.
    static const uint16_t glyphs[10] = {075557, 026227, 071747, 071717, 055711, 074717, 074757, 071111, 075757, 075717};
    int digits = 1;
    for (int rest = number; rest >= 10; rest /= 10)
        digits++;
    for (int left = centre + 2 * DOT * (digits - 2); digits > 0; digits--, number /= 10, left -= 4 * DOT)
        for (int dot = 0; dot < 15; dot++)
            if (glyphs[number % 10] >> (14 - dot) & 1)
                paint(picture, (ip_rect){left + dot % 3 * DOT, top + dot / 3 * DOT, DOT, DOT}, color);
}

static void draw_axis(const ip_image *picture, int baseline, int levels_a_bin) {
    const ip_color dark = {60, 60, 60, 255}, faint = {0, 0, 0, 24};
    for (int tick = 0; tick <= IP_LEVELS; tick += 32) {
        int level = ip_min(tick, IP_LEVELS - 1), x = MARGIN + level * BAR_WIDTH + BAR_WIDTH / 2;
        paint(picture, (ip_rect){x, baseline - CURVE_HEIGHT, 1, CURVE_HEIGHT}, faint);
        paint(picture, (ip_rect){x, baseline, 1, 5}, dark);
        write_number(picture, ip_min(tick * levels_a_bin, IP_LEVELS * levels_a_bin - 1), x + 1, baseline + 10, dark);
    }
    paint(picture, (ip_rect){MARGIN, baseline, IP_LEVELS * BAR_WIDTH, 1}, dark);
}

static void draw_curve(const ip_image *picture, int baseline, const uint64_t *counts, uint64_t tallest,
                       ip_color color) {
    ip_color wash = color;
    wash.alpha = 60;
    for (int level = 0, previous = 0; level < IP_LEVELS; level++) {
        int height = (int)((double)counts[level] / (double)tallest * CURVE_HEIGHT + 0.5);
        int x = MARGIN + level * BAR_WIDTH, higher = ip_max(height, previous);
        paint(picture, (ip_rect){x, baseline - height, BAR_WIDTH, height}, wash);
        paint(picture, (ip_rect){x, baseline - height, BAR_WIDTH, counts[level] > 0}, color);
        paint(picture, (ip_rect){x, baseline - higher, 1, higher - ip_min(height, previous)}, color);
        previous = height;
    }
}

// Alpha is left out: its one spike at 255 would flatten the other curves.
static void draw_panel(const ip_image *picture, int baseline, ip_measurement histogram) {
    static const ip_color inks[] = {{214, 39, 40, 255}, {44, 160, 44, 255}, {31, 100, 210, 255}, {40, 40, 40, 255}};
    int colors = ip_color_channels(histogram.channels);
    uint64_t tallest = 1;
    ip_binned_histogram bins[3];
    for (int channel = 0; channel < colors; channel++) {
        bins[channel] = ip_bin_histogram(histogram, channel);
        for (int bin = 0; bin < IP_LEVELS; bin++)
            tallest = bins[channel].counts[bin] > tallest ? bins[channel].counts[bin] : tallest;
    }
    draw_axis(picture, baseline, bins[0].levels_a_bin);
    for (int channel = 0; channel < colors; channel++)
        draw_curve(picture, baseline, bins[channel].counts, tallest, inks[colors == 1 ? 3 : channel]);
}

bool ip_histogram_plot(const ip_measurement *totals, int count, ip_arena *arena, ip_image *picture, ip_error *error) {
    ip_shape shape = {.width = PANEL_WIDTH, .height = ip_max(count, 1) * PANEL_HEIGHT, .channels = 3};
    if (!ip_image_allocate(picture, shape, arena, error))
        return false;
    memset(picture->pixels, 255, ip_image_bytes(shape));
    for (int i = 0; i < count; i++)
        draw_panel(picture, (i + 1) * PANEL_HEIGHT - MARGIN, totals[i]);
    return true;
}
