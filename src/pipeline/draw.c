#include "pipeline/draw.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

// SplitMix64.
static uint64_t next(ip_drawing *drawing) {
    uint64_t bits = drawing->state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

ip_drawing ip_drawing_for(uint64_t seed, uint64_t key, int position, ip_text *text) {
    ip_drawing drawing = {seed, text};
    drawing.state = next(&drawing) ^ key;
    drawing.state = next(&drawing) ^ (uint64_t)position;
    drawing.state = next(&drawing);
    return drawing;
}

int ip_draw_index(ip_drawing *drawing, int count) {
    return (int)(next(drawing) % (uint64_t)count);
}

double ip_draw_between(ip_drawing *drawing, double low, double high) {
    return low + (high - low) * ((double)(next(drawing) >> 11) * 0x1p-53);
}

// low * (high / low)^u, with a square root for each binary digit of u: libraries round exp and log differently.
double ip_draw_ratio(ip_drawing *drawing, double low, double high) {
    enum { DIGITS = 24 };
    uint64_t digits = next(drawing);
    double root = high / low, ratio = low;
    for (int i = 0; i < DIGITS; i++) {
        root = sqrt(root);
        const double factors[] = {1, root};
        ratio *= factors[digits >> i & 1];
    }
    return ratio;
}

bool ip_draw_chance(ip_drawing *drawing, double chance) {
    return ip_draw_between(drawing, 0, 1) < chance;
}

void ip_add_stage_text(ip_text *text, ip_bytes stage) {
    if (text->length)
        ip_text_add_bytes(text, " ", 1);
    ip_text_add_bytes(text, stage.data, stage.size);
}

void ip_write_drawn(ip_drawing *drawing, const char *format, ...) {
    char stage[128];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(stage, sizeof stage, format, arguments);
    va_end(arguments);
    ip_add_stage_text(drawing->text, (ip_bytes){(const uint8_t *)stage, ip_min_size((size_t)length, sizeof stage - 1)});
}

static ip_decimal rounded(double number, int decimals, long long unit) {
    ip_decimal decimal;
    long long units = llrint(number * (double)unit);
    int length = snprintf(decimal.text, sizeof decimal.text, "%s%d.%0*lld", units < 0 ? "-" : "",
                          (int)(llabs(units) / unit), decimals, llabs(units) % unit);
    while (decimal.text[length - 1] == '0')
        length--;
    decimal.text[length - (decimal.text[length - 1] == '.')] = '\0';
    return decimal;
}

ip_decimal ip_decimal_of(double number) {
    return rounded(number, 4, 10000);
}

ip_decimal ip_decimal_of_float(float number) {
    bool four_do = (float)(rint((double)number * 10000) / 10000) == number;
    return four_do ? ip_decimal_of(number) : rounded(number, 10, 10000000000);
}

bool ip_check_range(const ip_stage_use *use, int parameter, ip_error *error) {
    const ip_value *range = &use->values[parameter];
    return range->count < 2 || range->numbers[0] <= range->numbers[1] ||
           ip_fail(error, IP_ERROR_USAGE, "%s must be MIN/MAX, with the smaller number first",
                   use->stage->parameters[parameter].name);
}
