// Lanczos weights are estimated where that is safe. One wrong last bit would change a pixel too seldom for the tests
// of the stage to notice, so the weights themselves are held against the formula, in both of their stored forms.
#include "resize/weights.h"
#include "support/test.h"

#include <math.h>

static double response(int pixel, double centre, double stretch) {
    double x = (pixel - centre + 0.5) * (1 / stretch), third = x / 3;
    if (x == 0 || x < -3 || x >= 3)
        return x == 0;
    return sin(x * M_PI) / (x * M_PI) * (sin(third * M_PI) / (third * M_PI));
}

static void assert_weights(const ip_taps *taps, double centre, double stretch) {
    double total = 0;
    for (int tap = 0; tap < taps->count; tap++)
        total += response(taps->first + tap, centre, stretch);
    for (int tap = 0; tap < taps->count; tap++) {
        long expected = lround(response(taps->first + tap, centre, stretch) / total * 4194304);
        int place = taps->lead + tap, from_digits = 0;
        for (int digit = 2; digit >= 0; digit--)
            from_digits = 256 * from_digits + ip_weight_groups(taps)[place / 4].digits[digit][place % 4];
        assert_int_equal(ip_tap_weight(taps, tap), expected);
        assert_int_equal(from_digits, expected);
    }
}

static void lanczos_weights_equal_the_formula(void **state) {
    (void)state;
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = 0; round < test_rounds(100); round++) {
        int source = random_between(&random, 1, 2 << round % 14), target = random_between(&random, 1, 2 << round % 11);
        ip_resize_axis axis = {source, target, 0, target};
        ip_arena_reset(&arena);
        ip_resize_pass *pass = ip_arena_take_zeroed(&arena, ip_pass_size(IP_LANCZOS, axis));
        assert_true(ip_fill_pass(pass, IP_LANCZOS, axis, 0, true, &arena));
        double scale = (double)source / target;
        for (int i = 0; i < target; i++)
            assert_weights(ip_taps_at(pass, i), (i + 0.5) * scale, fmax(scale, 1));
    }
    ip_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(lanczos_weights_equal_the_formula)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
