// The GPU decodes an odd or damaged JPEG only where the CPU gives the same pixels without complaint, and leaves the
// others to the CPU. So both devices reach the same verdict.
#include "codec/bytes.h"
#include "codec/jpeg/script.h"
#include "parity/gpu_decoder_trials.h"
#include "parity/jpeg_files.h"
#include "support/test.h"

#ifdef IP_EMULATED_GPU
enum { MUTATIONS = 400, LONGEST_SIDE = 80 };
#else
enum { MUTATIONS = 12000, LONGEST_SIDE = 160 };
#endif

static size_t offset_of(ip_bytes file, size_t from, ip_bytes wanted) {
    const uint8_t *found = memmem(file.data + from, file.size - from, wanted.data, wanted.size);
    assert_non_null(found);
    return (size_t)(found - file.data);
}

typedef struct edit {
    const char *name;
    decoder_path path;
    size_t offset, removed;
    ip_bytes inserted;
} edit;

static void add_edits(decoder_trials *trials, ip_bytes file, const edit *edits, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ip_bytes edited = splice_bytes(file, edits[i].offset, edits[i].removed, edits[i].inserted, &trials->arena);
        add_trial(trials, edited, edits[i].path, false, "%s", edits[i].name);
        add_trial(trials, file, PATH_GPU, false, "the file after that with %s", edits[i].name);
    }
}

static void each_irregularity_takes_its_path(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    jpeg_recipe recipe = {96, 64, CONTENT_NOISE, SAMPLING_420, 95, .restart_interval = 5};
    ip_bytes file = make_jpeg(&random, &recipe, &trials->arena);
    ip_jpeg_frame frame = frame_of(file);
    size_t scan = frame.scan_offset, end = file.size - 2, size = offset_of(file, 0, IP_LITERAL("\xFF\xC0")) + 5;
    size_t restart = offset_of(file, scan, IP_LITERAL("\xFF\xD1")),
           stuffed = offset_of(file, scan, IP_LITERAL("\xFF\x00"));
    const edit edits[] = {
        {"a second picture after the end", PATH_GPU, file.size, 0, file},
        {"filler before the end marker", PATH_GPU, end, 0, IP_LITERAL("\xFF\xFF\xFF")},
        {"filler before a restart marker", PATH_GPU, restart, 0, IP_LITERAL("\xFF")},
        {"filler and a comment between segments", PATH_GPU, 2, 0, IP_LITERAL("\xFF\xFF\xFE\x00\x04\xFF\xD9")},
        {"a stray byte between segments", PATH_GPU, size - 5, 0, IP_LITERAL("\x55")},
        {"a scan header whose Se is 0", PATH_GPU, scan - 2, 1, IP_LITERAL("\x00")},
        {"no end marker", PATH_CPU, end, 2, IP_LITERAL("")},
        {"half an end marker", PATH_CPU, end + 1, 1, IP_LITERAL("")},
        {"a comment after the scan", PATH_CPU, end, 0, IP_LITERAL("\xFF\xFE\x00\x02")},
        {"a stray byte before the end marker", PATH_CPU, end, 0, IP_LITERAL("\x55")},
        {"a stray byte before a restart marker", PATH_CPU, restart, 0, IP_LITERAL("\x55")},
        {"a restart marker out of order", PATH_CPU, restart + 1, 1, IP_LITERAL("\xD2")},
        {"a missing restart marker", PATH_CPU, restart, 2, IP_LITERAL("")},
        {"a restart marker too many", PATH_CPU, end, 0, IP_LITERAL("\xFF\xD4")},
        {"an empty first interval", PATH_CPU, scan, offset_of(file, scan, IP_LITERAL("\xFF\xD0")) - scan,
         IP_LITERAL("")},
        {"filler before a stuffed byte", PATH_CPU, stuffed, 0, IP_LITERAL("\xFF")},
        {"an invalid code", PATH_CPU, scan, 0, IP_LITERAL("\xFF\x00\xFF\x00")},
        {"too few blocks", PATH_CPU, end - 100, 100, IP_LITERAL("")},
        {"too many blocks", PATH_CPU, size + 2, 2, IP_LITERAL("\x00\x40")},
        {"a size far beyond the data", PATH_CPU, size, 4, IP_LITERAL("\x10\x00\x10\x00")},
        {"coefficients beyond 16 bits", PATH_CPU, frame.components[0].quantisers + 1, 4,
         IP_LITERAL("\xFF\xFF\xFF\xFF")},
    };
    add_edits(trials, file, edits, IP_COUNT_OF(edits));
    recipe = (jpeg_recipe){96, 64, CONTENT_NOISE, SAMPLING_410, .quality = 90};
    add_trial(trials, make_jpeg(&random, &recipe, &trials->arena), PATH_CPU, false, "4:1:0");
    assert_int_equal(finish_trials(trials), IP_COUNT_OF(edits) + 6);
}

static void each_irregularity_of_a_script_takes_its_path(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    jpeg_recipe recipe = {48, 32, CONTENT_NOISE, SAMPLING_420, 95, .restart_interval = 5, .script = SCRIPT_LIBJPEG};
    ip_bytes file = make_jpeg(&random, &recipe, &trials->arena);
    ip_jpeg_frame frame;
    ip_jpeg_script script;
    assert_true(ip_jpeg_parse_script(file, &frame, &script));
    const ip_jpeg_scan_header *first_ac = &script.scans[1], *dc_bits = &script.scans[6], *last = &script.scans[9];
    size_t restart = offset_of(file, last->begin, IP_LITERAL("\xFF\xD1"));
    uint8_t other_quantisers[5 + IP_JPEG_BLOCK_AREA] = {0xFF, 0xDB, 0, 3 + IP_JPEG_BLOCK_AREA};
    const edit edits[] = {
        {"a second picture after the end", PATH_GPU, file.size, 0, file},
        {"filler and a comment after a scan", PATH_GPU, first_ac->end, 0, IP_LITERAL("\xFF\xFF\xFE\x00\x04\xFF\xD9")},
        {"quantisers that come too late", PATH_GPU, first_ac->end, 0, {other_quantisers, sizeof other_quantisers}},
        {"DC without its last bit", PATH_GPU, dc_bits[-1].end, dc_bits->end - dc_bits[-1].end, IP_LITERAL("")},
        {"no end marker", PATH_CPU, last->end, 2, IP_LITERAL("")},
        {"no last scan, so that libjpeg smooths", PATH_CPU, last[-1].end, last->end - last[-1].end, IP_LITERAL("")},
        {"a scan twice", PATH_CPU, last->end, 0, {file.data + last[-1].end, last->end - last[-1].end}},
        {"a band that ends before it starts", PATH_CPU, first_ac->begin - 3, 1, IP_LITERAL("\x06")},
        {"a band that ends outside the block", PATH_CPU, last->begin - 2, 1, IP_LITERAL("\x40")},
        {"a stray byte after a first scan", PATH_CPU, first_ac->end, 0, IP_LITERAL("\x55")},
        {"a stray byte after the bits of DC", PATH_CPU, dc_bits->end, 0, IP_LITERAL("\x55")},
        {"a stray byte after a segment", PATH_CPU, first_ac->end, 0, IP_LITERAL("\xFF\xFE\x00\x02\x55")},
        {"a stray byte before a restart marker", PATH_CPU, restart, 0, IP_LITERAL("\x55")},
        {"a restart marker out of order", PATH_CPU, restart + 1, 1, IP_LITERAL("\xD2")},
        {"a missing restart marker", PATH_CPU, restart, 2, IP_LITERAL("")},
        {"a restart marker too many", PATH_CPU, last->end, 0, IP_LITERAL("\xFF\xD4")},
        {"an invalid code in a scan that others wait for", PATH_CPU, first_ac->begin, 0,
         IP_LITERAL("\xFF\x00\xFF\x00")},
        {"too few blocks", PATH_CPU, last->end - 10, 10, IP_LITERAL("")},
        {"coefficients beyond 16 bits", PATH_CPU, frame.components[0].quantisers + 1, 4,
         IP_LITERAL("\xFF\xFF\xFF\xFF")},
    };
    add_edits(trials, file, edits, IP_COUNT_OF(edits));
    recipe.script = SCRIPT_UNFINISHED;
    add_trial(trials, make_jpeg(&random, &recipe, &trials->arena), PATH_CPU, false, "an unfinished script");
    recipe = (jpeg_recipe){200, 200, CONTENT_NOISE, SAMPLING_420, 100, .script = SCRIPT_SEQUENTIAL};
    add_trial(trials, make_jpeg(&random, &recipe, &trials->arena), PATH_CPU, false, "a long sequential scan");
    assert_int_equal(finish_trials(trials), IP_COUNT_OF(edits) + 4);
}

// Raising the quantisers takes the blocks across the limit of libjpeg-turbo's 16-bit arithmetic.
static void coefficients_around_the_limit(void **state) {
    (void)state;
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    int count = test_rounds(MUTATIONS / 4);
    for (int i = 0; i < count; i++) {
        jpeg_recipe recipe = {8, 8, (test_content)(i % CONTENT_COUNT), SAMPLING_GRAY, .quality = 90};
        recipe.script = random_between(&random, 0, 1) ? SCRIPT_LIBJPEG : SCRIPT_ONE_SCAN;
        ip_bytes file = make_jpeg(&random, &recipe, &trials->arena);
        uint8_t *quantisers = (uint8_t *)file.data + frame_of(file).components[0].quantisers + 1;
        int eighths = random_between(&random, 12, 64);
        for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            quantisers[k] = (uint8_t)(quantisers[k] * eighths / 8);
        add_trial(trials, file, PATH_EITHER, false, "block %d times %d/8", i, eighths);
    }
    assert_in_range(finish_trials(trials), count / 10, count - count / 10);
}

static void run_mutations(int count, bool in_scan, bool of_scripts) {
    decoder_trials *trials = start_trials(&ip_gpu_jpeg_decoder, decompress_jpeg);
    test_random random = random_start();
    for (int i = 0; i < count; i++) {
        jpeg_recipe recipe =
            of_scripts ? random_script_recipe(&random, LONGEST_SIDE / 2) : random_jpeg_recipe(&random, LONGEST_SIDE);
        ip_bytes file = make_jpeg(&random, &recipe, &trials->arena);
        size_t scan = frame_of(file).scan_offset;
        file = mutate_bytes(&random, file, in_scan ? scan : 0, in_scan ? file.size - 2 : scan, &trials->arena);
        add_trial(trials, file, PATH_EITHER, i % 4 == 0, "mutation %d", i);
    }
    int decoded = finish_trials(trials);
    print_message("the GPU decoded %d of %d (%.1f%%)\n", decoded, count, 100.0 * decoded / count);
    assert_in_range(decoded, count / 20, count - count / 20);
}

static void mutations_of_the_entropy_coded_data(void **state) {
    (void)state;
    run_mutations(test_rounds(MUTATIONS * 2 / 3), true, false);
}

static void mutations_of_the_headers(void **state) {
    (void)state;
    run_mutations(test_rounds(MUTATIONS / 3), false, false);
}

static void mutations_of_several_scans(void **state) {
    (void)state;
    run_mutations(test_rounds(MUTATIONS * 2 / 3), true, true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_irregularity_takes_its_path),
        cmocka_unit_test(each_irregularity_of_a_script_takes_its_path),
        cmocka_unit_test(coefficients_around_the_limit),
        cmocka_unit_test(mutations_of_the_entropy_coded_data),
        cmocka_unit_test(mutations_of_the_headers),
        cmocka_unit_test(mutations_of_several_scans),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
