// What a random stage draws with. A seed gives the same draws on every machine and in every release, so nothing here
// may change, nor the order in which a stage asks, and all arithmetic is what IEEE 754 rounds exactly.
#pragma once

#include "pipeline/stage.h"

struct ip_drawing {
    uint64_t state;
    ip_text *text;
};

// `position` counts random stages alone, so that a picture and its mask may differ in their plain ones.
ip_drawing ip_drawing_for(uint64_t seed, uint64_t key, int position, ip_text *text);

// Each is uniform: from 0 to count - 1; from `low` up to `high`; the same in the logarithm.
int ip_draw_index(ip_drawing *drawing, int count);
double ip_draw_between(ip_drawing *drawing, double low, double high);
double ip_draw_ratio(ip_drawing *drawing, double low, double high);

bool ip_draw_chance(ip_drawing *drawing, double chance);

// Adds one plain stage to the result.
void ip_write_drawn(ip_drawing *drawing, const char *format, ...) IP_PRINTF(2, 3);
void ip_add_stage_text(ip_text *text, ip_bytes stage);

// A number with a point whatever the locale.
typedef struct ip_decimal {
    char text[24];
} ip_decimal;

// Rounded to four decimals.
ip_decimal ip_decimal_of(double number);

// The same, or with ten where it takes more to read back as this float. It must be at least 0.01 or so.
ip_decimal ip_decimal_of_float(float number);

// For `prepare`: fails unless this parameter's list, if it is MIN/MAX, is in that order.
bool ip_check_range(const ip_stage_use *use, int parameter, ip_error *error);
