#include "convolve/convolve.h"

#include <stdlib.h>

enum { WEIGHTS, DIVIDE, REPEAT };

static const ip_operation convolve_operation = {
    .name = "convolve",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_convolve_rows),
    .gpu = IP_GPU(ip_convolve_launch),
    .reads = ip_stencil_reads,
};

// The side of the smallest odd square with room for `count` weights.
static int side_for(int count) {
    int side = 1;
    while (side * side < count)
        side += 2;
    return side;
}

static bool prepare(ip_stage_use *use, ip_arena *arena, ip_error *error) {
    (void)arena;
    int count = use->values[WEIGHTS].count, side = side_for(count);
    if (side * side != count)
        return ip_fail(error, IP_ERROR_USAGE, "the weights must fill an odd square, such as 9 or 25 of them, not %d",
                       count);
    if (use->values[DIVIDE].given && use->values[DIVIDE].integer == 0)
        return ip_fail(error, IP_ERROR_USAGE, "divide cannot be 0; leave it out to divide by the sum of the weights");
    return true;
}

static ip_convolution derive(const ip_stage_use *use) {
    const ip_value *weights = &use->values[WEIGHTS];
    int sum = 0, magnitude = 0;
    for (int tap = 0; tap < weights->count; tap++) {
        sum += (int)weights->numbers[tap];
        magnitude += abs((int)weights->numbers[tap]);
    }
    int divisor = use->values[DIVIDE].given ? use->values[DIVIDE].integer : sum != 0 ? sum : 1;
    ip_convolution convolution = {
        .radius = side_for(weights->count) / 2,
        .divisor = ip_divisor_of((uint32_t)abs(divisor)),
        .fits_16_bits = 255 * magnitude + abs(divisor) <= INT16_MAX,
    };
    for (int tap = 0; tap < weights->count; tap++)
        convolution.weights[tap] = (int16_t)(divisor < 0 ? -weights->numbers[tap] : weights->numbers[tap]);
    return convolution;
}

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    ip_convolution convolution = derive(use);
    size_t lines = 2 * (size_t)convolution.radius + 1; // a ring of rows
    for (int round = 0; round < use->values[REPEAT].integer; round++) {
        ip_step *step = ip_add_stencil(planner, &convolve_operation, &convolution, sizeof convolution, error);
        if (!step)
            return false;
        step->cpu_scratch_size = lines * ip_line_length(source, convolution.radius);
    }
    return true;
}

const ip_stage ip_stage_convolve = {
    .name = "convolve",
    .summary = "Filter with a kernel of your own",
    .description = "The weighted sum of a square window in each colour channel, divided, rounded and clipped. The "
                   "kernel is not mirrored: its first weight is the top left pixel's. Borders reflect. Alpha stays as "
                   "it is.",
    .pattern = "stencil",
    .parameters =
        {
            [WEIGHTS] = {.name = "weights",
                         .summary = "an odd square of up to 15x15, by rows",
                         .type = IP_INTEGERS,
                         .minimum = -IP_CONVOLVE_MAX_WEIGHT,
                         .maximum = IP_CONVOLVE_MAX_WEIGHT,
                         .fewest = 1,
                         .most = IP_CONVOLVE_MAX_TAPS,
                         .required = true},
            [DIVIDE] = {.name = "divide",
                        .summary = "the divisor; by default the sum of the weights, or 1 when that is 0",
                        .type = IP_INTEGER,
                        .minimum = -IP_CONVOLVE_MAX_DIVISOR,
                        .maximum = IP_CONVOLVE_MAX_DIVISOR},
            [REPEAT] = {.name = "repeat",
                        .summary = "how often the kernel is applied, each time to the last result",
                        .type = IP_INTEGER,
                        .minimum = 1,
                        .maximum = 1000,
                        .fallback = "1"},
        },
    .examples = {"convolve:-2/-1/0/-1/1/1/0/1/2", "convolve:0/1/0/1/0/1/0/1/0,repeat=5",
                 "convolve:1/4/6/4/1/4/16/24/16/4/6/24/-476/24/6/4/16/24/16/4/1/4/6/4/1",
                 "convolve:1/2/1/0/0/0/-1/-2/-1,divide=3", "convolve:3,divide=2"},
    .prepare = prepare,
    .plan = plan,
};
