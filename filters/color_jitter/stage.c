#include "pipeline/draw.h"

#include <math.h>

// Each is named after the stage that it draws.
enum { BRIGHTNESS, CONTRAST, SATURATION, HUE, TONES };

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    bool any = false;
    for (int tone = 0; tone < TONES; tone++) {
        const ip_value *value = &use->values[tone];
        any |= value->given;
        if (!ip_check_range(use, tone, error))
            return false;
        if (value->count == 1 && value->numbers[0] < 0)
            return ip_fail(error, IP_ERROR_USAGE,
                           "one number is how far the hue turns each way, and cannot be negative");
    }
    return any ||
           ip_fail(error, IP_ERROR_USAGE, "color_jitter needs something to vary, as in %s", use->stage->examples[1]);
}

static void draw_tone(const ip_stage_use *use, int tone, ip_drawing *drawing) {
    const double *numbers = use->values[tone].numbers;
    double neutral = tone == HUE ? 0 : 1, low = numbers[0], high = numbers[use->values[tone].count - 1];
    if (use->values[tone].count == 1) {
        low = tone == HUE ? -high : fmax(neutral - high, 0);
        high += neutral;
    }
    double drawn = ip_draw_between(drawing, low, high);
    if (low != neutral || high != neutral)
        ip_write_drawn(drawing, "%s:%s", use->stage->parameters[tone].name, ip_decimal_of(drawn).text);
}

static bool draw(const ip_stage_use *use, ip_shape source, ip_drawing *drawing, ip_error *error) {
    (void)source, (void)error;
    int waiting[TONES] = {BRIGHTNESS, CONTRAST, SATURATION, HUE};
    for (int left = TONES; left > 0; left--) {
        int chosen = ip_draw_index(drawing, left);
        draw_tone(use, waiting[chosen], drawing);
        waiting[chosen] = waiting[left - 1];
    }
    return true;
}

const ip_stage ip_stage_color_jitter = {
    .name = "color_jitter",
    .summary = "Vary brightness, contrast, saturation and hue at random",
    .description =
        "Draws those four stages in a random order, each with a value that is drawn evenly and rounded to four "
        "decimals. A parameter is MIN/MAX, or one number V: factors then run from 1 - V, but at least 0, to "
        "1 + V, and the hue from -V to V. A stage with a V of 0 is left out.",
    .pattern = "random",
    .equal_to = "torchvision ColorJitter, in distribution",
    .parameters =
        {
            [BRIGHTNESS] = {"brightness", "the range of its factor", IP_NUMBERS, 0, 100, 1, 2, .fallback = "0",
                            .named_only = true},
            [CONTRAST] = {"contrast", "the range of its factor", IP_NUMBERS, 0, 100, 1, 2, .fallback = "0"},
            [SATURATION] = {"saturation", "the range of its factor", IP_NUMBERS, 0, 100, 1, 2, .fallback = "0"},
            [HUE] = {"hue", "the range of its turn", IP_NUMBERS, -0.5, 0.5, 1, 2, .fallback = "0"},
        },
    .examples = {"color_jitter:brightness=0.4,contrast=0.4,saturation=0.4,hue=0.1", "color_jitter:brightness=0.8/1.1"},
    .prepare = prepare,
    .draw = draw,
};
