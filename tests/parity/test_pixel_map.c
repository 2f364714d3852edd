// A pixel map after a measurement, for every channel count and on both devices.
#include "cpu/executor.h"
#include "parity/centre.h"
#include "parity/trial.h"
#include "support/naive.h"
#include "support/test.h"

extern const ip_stage ip_stage_stats;

static const ip_pixel_map map = IP_PIXEL_MAP(centre);
static const centring MIDDLES = {{100, 128, 150}};
static const ip_pipeline PIPELINE = {.text = "centre"};

static void centre_channel(const ip_image *source, const ip_image *target, int channel) {
    int width = source->shape.width, count = width * source->shape.height, sum = 0;
    for (int i = 0; i < count; i++)
        sum += *naive_at(source, i % width, i / width, channel);
    int offset = channel < ip_color_channels(source->shape.channels) ? MIDDLES.offsets[channel] - sum / count : 0;
    for (int i = 0; i < count; i++)
        *naive_at(target, i % width, i / width, channel) =
            (uint8_t)ip_clamp(*naive_at(source, i % width, i / width, channel) + offset, 0, 255);
}

static trial centring_trial(test_random *random, int channels, ip_arena *arena) {
    trial made = {&PIPELINE, random_image(random, random_between(random, 1, 300), 9, channels, CONTENT_NOISE, arena)};
    ip_planner planner = {.arena = arena, .source = made.source.shape, .max_pixels = UINT64_MAX, .label = "centre"};
    ip_error error;
    assert_succeeds(ip_add_step(&planner, ip_stage_stats.reporter->operation, made.source.shape, 0, &error) &&
                        ip_add_pixel_map(&planner, &map, &MIDDLES, &error),
                    error);
    made.plan = made.literal_plan = ip_plan_finish(&planner);
    assert_succeeds(ip_image_allocate(&made.expected, made.source.shape, arena, &error), error);
    for (int channel = 0; channel < channels; channel++)
        centre_channel(&made.source, &made.expected, channel);
    return made;
}

static void on_the_cpu(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int channels = 1; channels <= IP_MAX_CHANNELS; channels++) {
        trial expected = centring_trial(&random, channels, &arena);
        for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
            ip_cpu_options options = {isa, 1, NULL};
            ip_image result;
            ip_error error;
            assert_succeeds(ip_cpu_run(&expected.plan, &expected.source, &options, &arena, &result, NULL, &error),
                            error);
            assert_trial_result(&expected, ip_isa_name(isa), &result, NULL);
        }
    }
    ip_arena_free(&arena);
}

static void on_the_gpu(void **state) {
    (void)state;
    require_gpu();
#ifdef IP_WITH_CUDA
    test_random random = random_start();
    ip_arena arena = {0};
    trial trials[2 * IP_MAX_CHANNELS];
    for (size_t i = 0; i < IP_COUNT_OF(trials); i++)
        trials[i] = centring_trial(&random, 1 + (int)i / 2, &arena);
    assert_trials_on_gpu(trials, IP_COUNT_OF(trials), &arena);
    ip_arena_free(&arena);
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_the_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
