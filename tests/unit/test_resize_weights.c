// Lanczos weights are estimated where that is safe. One wrong last bit would change a pixel too seldom for the tests
// of the stage to notice, so the weights themselves are held against the formula.
#include "pipeline/plan.h"
#include "resize/weights.h"
#include "shared/index_map.h"
#include "support/test.h"

static double response(int pixel, double centre, double stretch) {
    double x = (pixel - centre + 0.5) * (1 / stretch), third = x / 3;
    if (x == 0 || x < -3 || x >= 3)
        return x == 0;
    return sin(x * M_PI) / (x * M_PI) * (sin(third * M_PI) / (third * M_PI));
}

static void assert_weights(const ip_resize_pass *pass, ip_resize_axis axis, bool mirrored) {
    double scale = (double)axis.source / axis.target, stretch = fmax(scale, 1);
    for (int i = 0; i < axis.target; i++) {
        double centre = (i + 0.5) * scale, total = 0;
        int first = ip_max((int)(centre - 3 * stretch + 0.5), 0);
        int end = ip_min((int)(centre + 3 * stretch + 0.5), axis.source);
        for (int pixel = first; pixel < end; pixel++)
            total += response(pixel, centre, stretch);
        ip_weigher weigher = ip_weigher_of(pass, ip_listed_weights(pass), mirrored ? axis.target - 1 - i : i);
        assert_int_equal(weigher.span.first, mirrored ? axis.source - end : first);
        assert_int_equal(weigher.span.count, end - first);
        assert_true(end - first <= pass->most_taps);
        for (int pixel = first; pixel < end; pixel++) {
            int weight = ip_weight_at(&weigher, mirrored ? end - 1 - pixel : pixel - first), from_digits = 0;
            assert_int_equal(weight, lround(response(pixel, centre, stretch) / total * 4194304));
            for (int digit = 2; digit >= 0; digit--)
                from_digits = 256 * from_digits + ip_weight_digit(weight, digit);
            assert_int_equal(from_digits, weight);
        }
    }
}

static ip_step *first_step(ip_filter filter, ip_resize_axis axis, ip_turn turn, ip_arena *arena) {
    ip_planner planner = {.arena = arena, .source = {axis.source, 1, 1}, .max_pixels = UINT64_MAX, .label = "resize"};
    ip_error error;
    assert_succeeds(ip_add_turn(&planner, turn, &error), error);
    assert_succeeds(ip_add_resize_passes(&planner, filter, IP_PILLOW_12, axis, (ip_resize_axis){1, 1, 0, 1}, &error),
                    error);
    return ip_plan_finish(&planner).steps[0];
}

static void lanczos_weights_equal_the_formula(void **state) {
    (void)state;
    ip_lanczos_lister *const listers[] = IP_VARIANTS(ip_list_lanczos);
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = 0; round < test_rounds(100); round++) {
        int source = random_between(&random, 1, 2 << round % 14), target = random_between(&random, 1, 2 << round % 11);
        if (source == target)
            continue;
        ip_resize_axis axis = {source, target, 0, target};
        bool mirrored = target < source && round % 2;
        ip_arena_reset(&arena);
        ip_resize_pass *pass =
            first_step(IP_LANCZOS, axis, mirrored ? IP_TURN_FLIP_HORIZONTAL : IP_TURN_NONE, &arena)->constants;
        assert_weights(pass, axis, mirrored);
        for (ip_isa isa = IP_ISA_BASELINE; isa < ip_isa_detect(); isa++) {
            listers[isa](pass, ip_arena_take(&arena, ip_lanczos_workspace_size(pass)));
            assert_weights(pass, axis, mirrored);
        }
    }
    ip_arena_free(&arena);
}

static void only_lanczos_sends_weights_to_the_device(void **state) {
    (void)state;
    ip_arena arena = {0};
    ip_resize_axis axis = {500, 341, 58, 224};
    for (ip_filter filter = IP_LANCZOS; filter <= IP_BOX; filter++)
        assert_int_equal(first_step(filter, axis, IP_TURN_NONE, &arena)->constants_size,
                         sizeof(ip_resize_pass) + (filter == IP_LANCZOS ? sizeof(int) * 224 * 9 : 0));
    ip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lanczos_weights_equal_the_formula),
                                       cmocka_unit_test(only_lanczos_sends_weights_to_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
