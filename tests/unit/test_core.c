// The arena, the quoting of users' text, and the border rule.
#include "core/image.h"
#include "core/text.h"
#include "support/test.h"

static void an_arena_hands_out_aligned_pieces_that_do_not_overlap(void **state) {
    (void)state;
    enum { PIECES = 200 };
    test_random random = random_start();
    ip_arena arena = {0};
    for (int round = 0; round < 3; round++) {
        uint8_t *pieces[PIECES];
        size_t sizes[PIECES], total = 0;
        for (int i = 0; i < PIECES; total += sizes[i++]) {
            sizes[i] = (size_t)random_between(&random, 0, i % 50 ? 3000 : 3 << 20);
            pieces[i] = ip_arena_take(&arena, sizes[i]);
            assert_non_null(pieces[i]);
            assert_int_equal((uintptr_t)pieces[i] % IP_ALIGNMENT, 0);
            memset(pieces[i], i, sizes[i]);
        }
        for (int i = 0; i < PIECES; i++)
            assert_true(sizes[i] == 0 || (pieces[i][0] == i && pieces[i][sizes[i] - 1] == i));
        assert_true(ip_arena_used(&arena) >= total);
        ip_arena_reset(&arena);
        assert_int_equal(ip_arena_used(&arena), 0);
    }
    ip_arena_free(&arena);
}

static void an_arena_refuses_a_size_that_would_wrap(void **state) {
    (void)state;
    ip_arena arena = {0};
    assert_null(ip_arena_take(&arena, SIZE_MAX));
    assert_null(ip_arena_take(&arena, SIZE_MAX - IP_ALIGNMENT));
    assert_non_null(ip_arena_take(&arena, 1));
    ip_arena_free(&arena);
}

static void assert_quoted(void (*add)(ip_text *, const char *), const char *string, const char *expected) {
    ip_text text = {0};
    add(&text, string);
    assert_string_equal(ip_text_string(&text), expected);
    ip_text_free(&text);
}

static void json_keeps_valid_utf8_and_escapes_the_rest(void **state) {
    (void)state;
    assert_quoted(ip_text_add_json, "a\"b\\c\n", "\"a\\\"b\\\\c\\n\"");
    assert_quoted(ip_text_add_json, "\xC3\xA9\xF0\x9F\x98\x80", "\"\xC3\xA9\xF0\x9F\x98\x80\"");
    assert_quoted(ip_text_add_json, "\x01\xFF", "\"\\u0001\\udcff\"");
    // An overlong form, a surrogate, a code beyond Unicode, and a sequence cut short.
    assert_quoted(ip_text_add_json, "\xC0\xAF", "\"\\udcc0\\udcaf\"");
    assert_quoted(ip_text_add_json, "\xED\xA0\x80", "\"\\udced\\udca0\\udc80\"");
    assert_quoted(ip_text_add_json, "\xF4\x90\x80\x80", "\"\\udcf4\\udc90\\udc80\\udc80\"");
    assert_quoted(ip_text_add_json, "\xE2\x82", "\"\\udce2\\udc82\"");
}

static void printable_text_cannot_steer_a_terminal(void **state) {
    (void)state;
    assert_quoted(ip_text_add_printable, "caf\xC3\xA9\n\x1B[2J\xFF", "caf\xC3\xA9\\n\\x1b[2J\\xff");
    assert_quoted(ip_text_add_printable, "\xC2\x9B", "\\u009b");
}

static void a_double_reads_back_as_itself(void **state) {
    (void)state;
    test_random random = random_start();
    for (int i = 0; i < 2000; i++) {
        double value = (double)(random_next(&random) >> (i % 64)) / (double)(random_next(&random) >> 20 | 1);
        ip_text text = {0};
        ip_text_add_double(&text, value);
        assert_true(strtod(text.data, NULL) == value);
        ip_text_free(&text);
    }
}

static void borders_reflect_again_and_again(void **state) {
    (void)state;
    const char *expected = "cbabcdcbabcdcbabcdcb";
    for (int i = 0; expected[i]; i++)
        assert_int_equal('a' + ip_reflect(i - 8, 4), expected[i]);
    assert_int_equal(ip_reflect(-5, 1), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_arena_hands_out_aligned_pieces_that_do_not_overlap),
        cmocka_unit_test(an_arena_refuses_a_size_that_would_wrap),
        cmocka_unit_test(json_keeps_valid_utf8_and_escapes_the_rest),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(a_double_reads_back_as_itself),
        cmocka_unit_test(borders_reflect_again_and_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
