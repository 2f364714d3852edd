#include "parity/random_pipeline.h"

#include "pipeline/value.h"

#include <math.h>
#include <string.h>

// Within the parameter's range, but small enough for the naive stages, and most often near its low end.
static double random_number(test_random *random, const ip_parameter *parameter, bool whole) {
    bool is_level = parameter->maximum == 255 || parameter->maximum == 254;
    double limit = parameter->type == IP_SIZE ? 200 : is_level ? 255 : random_between(random, 0, 3) ? 4 : 20;
    double low = fmax(parameter->minimum, -limit), high = fmin(parameter->maximum, fmax(low, 0) + limit);
    double number = low + (high - low) * random_between(random, 0, 1000) / 1000;
    return whole ? round(number) : fmin(fmax(round(number * 1000) / 1000, low), high);
}

static void add_random_value(test_random *random, const ip_parameter *parameter, ip_text *text) {
    int words = 0;
    while (parameter->words && parameter->words[words])
        words++;
    if (words && (parameter->type == IP_WORD || random_between(random, 0, 1))) {
        ip_text_add(text, parameter->words[random_between(random, 0, words - 1)]);
        return;
    }
    if (parameter->type == IP_COLOR) {
        ip_text_format(text, "#%08x", (unsigned)random_next(random));
        return;
    }
    bool list = parameter->type == IP_INTEGERS || parameter->type == IP_NUMBERS;
    int count = list                         ? random_between(random, parameter->fewest, ip_min(parameter->most, 49))
                : parameter->type == IP_SIZE ? random_between(random, 1, 2)
                                             : 1;
    for (int i = 0; i < count; i++) {
        ip_text_add(text, i == 0 ? "" : list ? "/" : "x");
        ip_text_add_double(
            text, random_number(random, parameter, parameter->type != IP_NUMBER && parameter->type != IP_NUMBERS));
    }
}

static void add_random_values(test_random *random, const ip_stage *stage, const ip_stage_use *example, ip_text *text) {
    char separator = ':';
    for (int i = 0; i < ip_parameter_count(stage); i++) {
        const ip_parameter *parameter = &stage->parameters[i];
        bool from_example = parameter->type == IP_TEXT;
        if (from_example ? !example->values[i].given
                         : !parameter->required && random_between(random, 1, ip_max(ip_parameter_count(stage), 3)) > 2)
            continue;
        ip_text_format(text, "%c%s=", separator, parameter->name);
        if (from_example)
            ip_spell_value(parameter, &example->values[i], text);
        else
            add_random_value(random, parameter, text);
        separator = ',';
    }
}

static bool parses(const char *text) {
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(text, &error);
    ip_pipeline_free(pipeline);
    return pipeline;
}

void add_random_stage(test_random *random, const ip_stage *stage, ip_text *text) {
    int examples = 1;
    while (examples < IP_MAX_EXAMPLES && stage->examples[examples])
        examples++;
    const char *chosen = stage->examples[random_between(random, 0, examples - 1)];
    ip_error error;
    ip_pipeline *example = ip_pipeline_parse(chosen, &error);
    ip_text attempt = {0};
    for (int tries = 0; example && tries < 200; tries++) {
        ip_text_clear(&attempt);
        ip_text_add(&attempt, stage->name);
        add_random_values(random, stage, &example->uses[0], &attempt);
        if (parses(attempt.data)) {
            chosen = attempt.data;
            break;
        }
    }
    ip_text_add(text, chosen);
    ip_text_free(&attempt);
    ip_pipeline_free(example);
}

static const ip_stage *any_stage(test_random *random) {
    return ip_stages[random_between(random, 0, (int)ip_stage_count - 1)];
}

static const ip_stage *moving_stage(test_random *random) {
    static const char *const names[] = {"crop", "flip",   "gray",   "invert", "pad",
                                        "rgb",  "resize", "resize", "rotate", "transpose"};
    const char *name = names[random_between(random, 0, IP_COUNT_OF(names) - 1)];
    const ip_stage *const *stage = ip_stages;
    while (strcmp((*stage)->name, name) != 0)
        stage++;
    return *stage;
}

static ip_pipeline *chain_of(test_random *random, const ip_stage *(*choose)(test_random *)) {
    for (;;) {
        ip_text text = {0};
        for (int left = random_between(random, 2, 6); left > 0; left--) {
            add_random_stage(random, choose(random), &text);
            ip_text_add(&text, " ");
        }
        ip_error error;
        ip_pipeline *pipeline = ip_pipeline_parse(text.data, &error);
        ip_text_free(&text);
        if (pipeline)
            return pipeline;
    }
}

ip_pipeline *random_chain(test_random *random) {
    return chain_of(random, random_between(random, 0, 2) ? any_stage : moving_stage);
}

static const ip_stage *stage_for_16_bits(test_random *random) {
    const ip_stage *stage = any_stage(random);
    return stage->takes_16_bits ? stage : stage_for_16_bits(random);
}

ip_pipeline *random_chain_16(test_random *random) {
    return chain_of(random, random_between(random, 0, 2) ? stage_for_16_bits : moving_stage);
}
