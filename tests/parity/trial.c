#include "parity/trial.h"

#include "cpu/executor.h"
#include "support/naive.h"
#include "support/test.h"

// Mostly small, with sides near the vector and tile sizes, and now and then long enough for several tiles and strips.
static void choose_size(test_random *random, int *width, int *height) {
    int sides[2];
    for (int axis = 0; axis < 2; axis++) {
        int kind = random_between(random, 0, 9);
        sides[axis] = kind < 2   ? random_between(random, 1, 4)
                      : kind < 4 ? (16 << random_between(random, 0, 3)) + random_between(random, -1, 1)
                      : kind < 8 ? random_between(random, 5, 90)
                                 : random_between(random, 91, 280);
    }
    if (random_between(random, 0, 5) == 0) {
        int axis = random_between(random, 0, 1);
        sides[axis] = random_between(random, 500, 2200);
        sides[1 - axis] = 1 + sides[1 - axis] % 40;
    }
    *width = sides[0];
    *height = sides[1];
}

static bool run_naive(trial *result, const ip_recipe *recipe, ip_arena *arena) {
    result->expected = result->source;
    for (int i = 0; i < result->pipeline->use_count && result->expected.pixels; i++) {
        const ip_stage_use *use = &result->pipeline->uses[i];
        naive_function *naive = naive_for(use->stage->name);
        if (!naive) {
            fail_msg("tests/naive/%s.c is missing", use->stage->name);
            return false;
        }
        naive_context context = {use, recipe->background, arena, NULL};
        if (use->stage->reporter)
            result->expected_measurements[use->report_slot] = context.measurement =
                ip_arena_take_zeroed(arena, use->stage->reporter->operation->measurement_words * sizeof(uint64_t));
        result->expected = naive(&result->expected, &context);
    }
    return result->expected.pixels;
}

static size_t largest_image(const ip_plan *plan) {
    size_t largest = 0;
    for (int i = 0; i < plan->step_count; i++)
        largest = ip_max_size(largest, (size_t)plan->steps[i]->target.width * plan->steps[i]->target.height);
    return largest;
}

static bool plan_through(trial *result, const ip_recipe *recipe, ip_arena *arena, ip_plan *plan, ip_error *error) {
    bool planned = ip_recipe_plan(recipe, (ip_plan_key){result->source.shape, 1, false}, arena, plan, error);
    while (planned && plan->pause) {
        ip_measurement measurements[IP_MAX_REPORTS];
        ip_image made;
        ip_plan rest;
        assert_succeeds(
            ip_cpu_run(plan, &result->source, &(ip_cpu_options){recipe->isa, 1}, arena, &made, measurements, error),
            *error);
        if (recipe->literal_plan) {
            const ip_step *last = result->pausing_steps[result->pause_count] = plan->steps[plan->step_count - 1];
            result->measured_at_pauses[result->pause_count++] = measurements[last->report_slot].words;
        }
        planned = ip_recipe_resume(plan, measurements, arena, &rest, error) && ip_plan_append(plan, &rest, arena);
    }
    return planned;
}

// Noise reaches every edge, which would leave nothing to find for a stage that looks for content.
static void add_frame(test_random *random, const ip_image *image) {
    ip_shape shape = image->shape;
    int left = random_between(random, 0, shape.width - 1), right = random_between(random, left, shape.width);
    int top = random_between(random, 0, shape.height - 1), bottom = random_between(random, top, shape.height);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            if (x < left || x >= right || y < top || y >= bottom)
                memmove(naive_at(image, x, y, 0), image->pixels, (size_t)shape.channels);
}

// Slanting dashes, for a stage that looks for lines.
static void add_lines(test_random *random, const ip_image *image) {
    int slope = random_between(random, -60, 60), pitch = random_between(random, 6, 12);
    for (int y = 0; y < image->shape.height; y++) {
        for (int at = 0; at < ip_row_bytes(image->shape); at++) {
            int x = at / image->shape.channels;
            bool is_ink = (y + 1000 + x * slope / 256) % pitch < 3 && x % 50 < 45;
            ip_row(image, y)[at] = (uint8_t)(ip_row(image, y)[at] / 8 + (is_ink ? 0 : 224));
        }
    }
}

static bool pauses(const ip_pipeline *pipeline) {
    for (int i = 0; i < pipeline->use_count; i++)
        if (pipeline->uses[i].stage->plan_measured)
            return true;
    return false;
}

bool make_trial(test_random *random, const ip_pipeline *pipeline, int channels, ip_arena *arena, trial *result) {
    enum { MOST_NAIVE_PIXELS = 400000 };
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.background = (ip_color){(uint8_t)random_next(random), (uint8_t)random_next(random), 77, 255};
    ip_error error;
    bool planned;
    do {
        int width, height;
        choose_size(random, &width, &height);
        test_content content = (test_content)random_between(random, 0, CONTENT_COUNT + 1);
        content = content < CONTENT_COUNT ? content : CONTENT_NOISE;
        *result = (trial){pipeline, random_image(random, width, height, channels, content, arena)};
        if (pauses(pipeline) && random_between(random, 0, 3))
            add_frame(random, &result->source);
        if (strstr(pipeline->text, "deskew") && random_between(random, 0, 3))
            add_lines(random, &result->source);
        recipe.literal_plan = true;
        planned = plan_through(result, &recipe, arena, &result->literal_plan, &error);
        recipe.literal_plan = false;
        assert_true(planned == plan_through(result, &recipe, arena, &result->plan, &error));
    } while (planned ? largest_image(&result->literal_plan) > MOST_NAIVE_PIXELS && random_between(random, 0, 20)
                     : strstr(error.message, "--max-pixels") != NULL);

    if (run_naive(result, &recipe, arena) != planned)
        fail_msg("'%s' on %d channels: %s", pipeline->text, channels, planned ? "should be refused" : error.message);
    return planned;
}

// Flat areas and extremes stay so, and noise reaches the lower byte.
static ip_image widened(test_random *random, const ip_image *narrow, bool noisy, ip_arena *arena) {
    ip_shape shape = narrow->shape;
    shape.sample = IP_U16;
    ip_image wide = ip_image_at(ip_arena_take(arena, ip_image_bytes(shape)), shape);
    for (int y = 0; y < shape.height; y++) {
        for (size_t i = 0; i < wide.stride / 2; i++) {
            int level = ip_row(narrow, y)[i];
            bool blurs = noisy && level % 255 != 0;
            ip_row_16(&wide, y)[i] = (uint16_t)(level << 8 | (blurs ? random_between(random, 0, 255) : level));
        }
    }
    return wide;
}

// A table of 65536 levels for each of many tiles would take the emulator minutes.
static bool has_huge_tables(const ip_plan *plan) {
    for (int i = 0; i < plan->step_count; i++)
        if (plan->steps[i]->gpu_scratch_size > (3 << 20) + 16 * ip_image_bytes(plan->steps[i]->source))
            return true;
    return false;
}

bool make_trial_16(test_random *random, const ip_pipeline *pipeline, int channels, ip_arena *arena, trial *result) {
    int width, height;
    choose_size(random, &width, &height);
    test_content content = (test_content)(random_between(random, 0, CONTENT_COUNT + 1) % CONTENT_COUNT);
    ip_image narrow = random_image(random, width, height, channels, content, arena);
    *result = (trial){pipeline, widened(random, &narrow, content == CONTENT_NOISE || content == CONTENT_SMOOTH, arena)};
    ip_recipe recipe = ip_default_recipe(pipeline);
    recipe.max_pixels = 1 << 20;
    ip_error error;
    if (!plan_through(result, &recipe, arena, &result->plan, &error) || has_huge_tables(&result->plan))
        return false;
    recipe.literal_plan = true;
    assert_succeeds(plan_through(result, &recipe, arena, &result->literal_plan, &error), error);
    ip_measurement measurements[IP_MAX_REPORTS];
    assert_succeeds(ip_cpu_run(&result->literal_plan, &result->source, &(ip_cpu_options){IP_ISA_BASELINE, 1}, arena,
                               &result->expected, measurements, &error),
                    error);
    for (int slot = 0; slot < pipeline->report_count; slot++)
        result->expected_measurements[slot] = measurements[slot].words;
    return true;
}

#define fail_trial(expected, who, format, ...)                                                                         \
    fail_msg("%s, '%s' on %dx%dx%d: " format, who, (expected)->pipeline->text, (expected)->source.shape.width,         \
             (expected)->source.shape.height, (expected)->source.shape.channels, __VA_ARGS__)

void assert_trial_result(const trial *expected, const char *who, const ip_image *image,
                         const ip_measurement *measurements) {
    ip_shape shape = expected->expected.shape;
    if (!ip_same_shape(image->shape, shape))
        fail_trial(expected, who, "%dx%dx%d, not %dx%dx%d", image->shape.width, image->shape.height,
                   image->shape.channels, shape.width, shape.height, shape.channels);
    for (int y = 0; y < ip_row_count(shape); y++) {
        const uint8_t *got = ip_row(image, y), *wanted = ip_row(&expected->expected, y);
        if (memcmp(got, wanted, (size_t)ip_row_bytes(shape)) == 0)
            continue;
        int x = 0;
        while (got[x] == wanted[x])
            x++;
        fail_trial(expected, who, "byte %d of row %d is %d, not %d", x, y, got[x], wanted[x]);
    }
    for (int slot = 0; measurements && slot < expected->pipeline->report_count; slot++)
        for (size_t i = 0;
             i < ip_reported_operation(expected->pipeline->reports[slot]->stage->reporter, measurements[slot])
                     ->measurement_words;
             i++)
            if (measurements[slot].words[i] != expected->expected_measurements[slot][i])
                fail_trial(expected, who, "word %zu of measurement %d is %ju, not %ju", i, slot,
                           (uintmax_t)measurements[slot].words[i], (uintmax_t)expected->expected_measurements[slot][i]);
}

enum { GUARD = 256, GUARD_BYTE = 0xA5, ROW_GUARD = 32 };

// guard, source, guard, target with guarded rows, guard, scratch, guard
typedef struct guarded_block {
    uint8_t *bytes;
    size_t size, scratch_size;
    ip_task task;
} guarded_block;

static guarded_block make_block(const ip_step *step, const ip_image *source, ip_arena *arena) {
    size_t source_size = source->stride * (size_t)ip_row_count(source->shape);
    size_t stride = ip_padded_stride(step->target) + ROW_GUARD;
    size_t target_offset = GUARD + ip_round_up(source_size, GUARD) + GUARD;
    size_t scratch_offset = target_offset + ip_round_up(stride * (size_t)ip_row_count(step->target), GUARD) + GUARD;
    guarded_block block = {.scratch_size = ip_max_size(step->cpu_scratch_size, step->gpu_scratch_size)};
    block.size = scratch_offset + block.scratch_size + GUARD;
    block.bytes = memset(ip_arena_take(arena, block.size), GUARD_BYTE, block.size);
    block.task = (ip_task){.source = {block.bytes + GUARD, source->stride, source->shape, 0},
                           .target = {block.bytes + target_offset, stride, step->target, 0},
                           .constants = step->constants,
                           .asset = step->asset.data,
                           .scratch = block.bytes + scratch_offset};
    memcpy(block.task.source.pixels, source->pixels, source_size);
    return block;
}

// Copies what the step may write into `before`. Any difference that remains is a stray write.
static bool only_own_bytes_changed(const guarded_block *block, uint8_t *before, bool measures) {
    const ip_image *target = &block->task.target;
    for (int y = 0; !measures && y < ip_row_count(target->shape); y++)
        memcpy(before + (ip_row(target, y) - block->bytes), ip_row(target, y), ip_padded_stride(target->shape));
    memcpy(before + ((uint8_t *)block->task.scratch - block->bytes), block->task.scratch, block->scratch_size);
    return memcmp(before, block->bytes, block->size) == 0;
}

void assert_guarded_steps(const trial *expected, const char *who, step_runner *run, void *context, ip_arena *arena) {
    ip_image image = expected->source;
    const uint64_t *nothing = ip_arena_take_zeroed(arena, measurement_room((ip_shape){0}));
    ip_measurement measurements[IP_MAX_REPORTS];
    for (int slot = 0; slot < IP_MAX_REPORTS; slot++)
        measurements[slot] = (ip_measurement){nothing, 0};
    uint64_t *last_measurement = NULL;
    for (int i = 0; i < expected->literal_plan.step_count; i++) {
        const ip_step *step = expected->literal_plan.steps[i];
        bool measures = step->operation->kind == IP_KIND_MEASURE;
        if (measures)
            last_measurement = ip_arena_take_zeroed(arena, measurement_room(step->source));
        if (step->report_slot >= 0)
            measurements[step->report_slot] =
                (ip_measurement){last_measurement, step->source.channels, step->source.sample};

        guarded_block block = make_block(step, &image, arena);
        block.task.measurement =
            measures || step->operation->kind == IP_KIND_FROM_MEASUREMENT ? last_measurement : NULL;
        uint8_t *before = ip_arena_copy(arena, block.bytes, block.size);
        run(context, step, &block.task, block.bytes, block.size);
        if (!only_own_bytes_changed(&block, before, measures))
            fail_trial(expected, who, "step %d wrote outside its target", i);
        for (int k = 0; k < expected->pause_count; k++)
            if (step == expected->pausing_steps[k] &&
                memcmp(last_measurement, expected->measured_at_pauses[k],
                       step->operation->measurement_words * sizeof(uint64_t)) != 0)
                fail_trial(expected, who, "step %d measured something else", i);
        image = measures ? image : block.task.target;
    }
    assert_trial_result(expected, who, &image, measurements);
}
