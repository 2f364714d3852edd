// Each output of a recipe with variants and formats, against a run for it alone on the CPU.
#include "engine/engine.h"
#include "parity/random_pipeline.h"
#include "support/test.h"

enum { FILES = 7, MOST_VARIANTS = 4, DAMAGED = 2, UNOPENED = 4 };

typedef struct experiment {
    ip_bytes files[FILES];
    ip_output_set skipped[FILES];
    const ip_recipe *recipe;
    ip_format format;
    ip_text (*results)[IP_MAX_OUTPUTS]; // by file: all that is said of each output, and its bytes
    ip_place stages_ran[FILES];
} experiment;

static void open_file(void *user, ip_ticket *ticket) {
    const experiment *self = user;
    size_t index = ticket->work.index;
    ticket->item = (ip_item){-1, .memory = self->files[index].data, .size = self->files[index].size};
    ticket->work.output_format = self->format;
    ticket->work.draw_key = index;
    ticket->work.skipped = ip_recipe_output_count(self->recipe) > 1 ? self->skipped[index] : 0;
    if (index == UNOPENED)
        ip_set_error(&ticket->work.error, IP_ERROR_INPUT, "there is no file");
}

static void close_file(void *user, ip_item *item) {
    (void)user, (void)item;
}

static void add_encoded(ip_text *text, const ip_encoded *file) {
    ip_text_add_bytes(text, file->head.data, file->head.size);
    ip_text_add_bytes(text, file->body.data, file->body.size);
    ip_text_add_bytes(text, file->tail.data, file->tail.size);
}

static void describe(const ip_pipeline *pipeline, const ip_work *output, ip_text *text) {
    const ip_geometry *moved = &output->geometry;
    if (output->error.kind) {
        // An output that its header drops is decoded for the others, so it may meet the damage first.
        ip_text_format(text, "failed: %s", output->index == DAMAGED ? "damaged" : output->error.message);
        return;
    }
    ip_text_format(text, "%dx%dx%d, notes %x, at %a %a %a %a %a %a, drawn %s, moved %d ", output->shape.width,
                   output->shape.height, output->shape.channels, output->header.notes, moved->a, moved->b, moved->c,
                   moved->d, moved->e, moved->f, output->drawn ? output->drawn : "nothing", output->only_moved);
    for (int slot = 0; slot < pipeline->report_count; slot++)
        pipeline->reports[slot]->stage->reporter->write_json(output->measurements[slot], text);
    ip_text_add_bytes(text, "", 1);
    add_encoded(text, &output->output);
}

static bool keep(void *user, int worker, const ip_work *work, ip_error *error) {
    (void)worker, (void)error;
    experiment *self = user;
    self->stages_ran[work->index] = work->ran.stages;
    for (const ip_work *output = work; output; output = output->next_output)
        describe(ip_recipe_pipeline(self->recipe, output->output_number), output,
                 &self->results[work->index][output->output_number]);
    return true;
}

static void run(experiment *self, const ip_recipe *recipe, ip_engine_options options,
                ip_text (*results)[IP_MAX_OUTPUTS]) {
    ip_error error;
    options.recipe = self->recipe = recipe;
    options.memory = (size_t)256 << 20;
    self->results = results;
    ip_engine *engine = ip_engine_open(&options, &error);
    assert_succeeds(engine, error);
    ip_feed feed = {FILES, {open_file, close_file, self}, {keep, self}, .even_shares = true};
    ip_engine_submit(engine, &feed);
    assert_succeeds(ip_engine_wait(engine, &feed, &error), error);
    ip_engine_close(engine, NULL);
}

// Sizes repeat, so that neighbours share plans, and the content is in a plain frame.
static ip_bytes make_file(test_random *random, int index, ip_arena *arena) {
    bool jpeg = index < 3 || index == 6;
    int width = index < 4 ? 40 : random_between(random, 9, 50), height = index < 4 ? 24 : random_between(random, 9, 30);
    ip_image image =
        random_image(random, width, height, jpeg ? 3 : random_between(random, 1, 4), CONTENT_SMOOTH, arena);
    int top = random_between(random, 0, height - 2), bottom = top + random_between(random, 1, 12);
    for (int y = 0; y < height; y++)
        memset(ip_row(&image, y), 250, (size_t)image.shape.channels * (y < top || y > bottom ? width : 5));
    ip_metadata metadata = {.orientation = 1};
    ip_encoded file;
    ip_error error;
    ip_encode_options options = {jpeg ? IP_FORMAT_JPEG : IP_FORMAT_PNG, 90, .threads = 1};
    assert_succeeds(ip_encode(&image, &metadata, &options, arena, &file, &error), error);
    ip_text whole = {0};
    add_encoded(&whole, &file);
    if (index == DAMAGED)
        memset(whole.data + whole.length - 40, 0xFF, 30);
    ip_bytes bytes = {ip_arena_copy(arena, whole.data, whole.length), whole.length};
    ip_text_free(&whole);
    return bytes;
}

static void assert_as_single_runs(experiment *self, const ip_recipe *recipe, ip_engine_options options) {
    static ip_text together[FILES][IP_MAX_OUTPUTS], alone[FILES][IP_MAX_OUTPUTS];
    self->format = IP_FORMAT_JPEG;
    run(self, recipe, options, together);
    for (int output = 0; output < ip_recipe_output_count(recipe); output++) {
        ip_recipe single = ip_default_recipe(ip_recipe_pipeline(recipe, output));
        experiment reference = *self;
        reference.format = ip_recipe_format(recipe, output, self->format);
        single.encode.quality = ip_recipe_quality(recipe, reference.format);
        single.max_pixels = recipe->max_pixels;
        run(&reference, &single, (ip_engine_options){.device.mode = IP_DEVICE_CPU, .threads = 1}, alone);
        for (int i = 0; i < FILES; i++) {
            ip_text *got = &together[i][output], *wanted = &alone[i][0];
            if (self->skipped[i] >> output & 1)
                assert_int_equal(got->length, 0);
            else if (got->length != wanted->length || memcmp(got->data, wanted->data, got->length) != 0)
                fail_msg("file %d, '%s' after '%s' as %s:\n%s\nbut alone\n%s", i, single.pipeline->text,
                         recipe->pipeline->text, ip_format_name(reference.format), ip_text_string(got),
                         ip_text_string(wanted));
            ip_text_free(got);
            ip_text_free(wanted);
        }
    }
}

// Variants that cannot follow the shared stages are left out.
static void try_recipe(test_random *random, const char *const *stages, int variant_count, ip_engine_options options) {
    static const ip_format formats[] = {IP_FORMAT_JPEG, IP_FORMAT_NPY, IP_FORMAT_PNG, IP_FORMAT_PNM};
    ip_error error;
    ip_pipeline *shared = ip_pipeline_parse(stages[0], &error);
    assert_succeeds(shared, error);
    ip_variant variants[MOST_VARIANTS];
    ip_recipe recipe = ip_default_recipe(shared);
    recipe.variants = variants;
    recipe.max_pixels = 400000;
    recipe.qualities[IP_FORMAT_JPEG] = 55;
    bool floats = shared->makes_floats;
    for (int i = 1; i <= variant_count; i++) {
        ip_pipeline *joined = ip_pipeline_join(shared, stages[i], &error);
        floats |= joined && joined->makes_floats;
        if (joined)
            variants[recipe.variant_count++] = (ip_variant){stages[i], joined};
    }
    for (size_t i = 0; i < IP_COUNT_OF(formats); i++)
        if (floats ? formats[i] == IP_FORMAT_NPY : random_between(random, 0, 1))
            recipe.formats[recipe.format_count++] = formats[i];

    ip_arena arena = {0};
    experiment self = {0};
    for (int i = 0; i < FILES; i++) {
        self.files[i] = make_file(random, i, &arena);
        ip_output_set one = (ip_output_set)1 << random_between(random, 0, ip_recipe_output_count(&recipe) - 1);
        self.skipped[i] = i < 4 ? 0 : random_next(random) & ~one;
    }
    assert_as_single_runs(&self, &recipe, options);
    for (int i = 0; i < 2; i++)
        assert_int_not_equal(self.stages_ran[i], options.device.mode == IP_DEVICE_GPU ? IP_RAN_ON_CPU : IP_RAN_ON_GPU);
    ip_arena_free(&arena);
    for (int i = 0; i < recipe.variant_count; i++)
        ip_pipeline_free((ip_pipeline *)variants[i].pipeline);
    ip_pipeline_free(shared);
}

static void try_recipes(ip_engine_options options, int random_count) {
    static const char *const chosen[][MOST_VARIANTS + 1] = {
        {"rotate:270 crop:20x30 gray invert", "resize:width=7", "flip trim", "rgb resize:5x9,filter=box", "stats"},
        {"", "resize:width=20", "resize:width=7 stats", "", "gray"},
        {"gray stats trim pad:aspect=1,color=teal", "resize:9", "require:short=33", "trim:40 require:std=3 dhash",
         "pad:9999"},
        {"rotate:90 require:std=30", "trim require:aspect=2", "random_flip trim random_crop:3", "equalize", "planar"},
        // After trimming, these are many times as large as was guessed.
        {"random_flip trim:30", "resize:short=100,filter=nearest flip", "trim:60 resize:short=90,filter=nearest",
         "flip", "invert"},
    };
    test_random random = random_start();
    for (size_t i = 0; i < IP_COUNT_OF(chosen); i++)
        try_recipe(&random, chosen[i], MOST_VARIANTS, options);
    for (int round = 0; round < random_count; round++) {
        ip_pipeline *chains[MOST_VARIANTS + 1];
        const char *stages[MOST_VARIANTS + 1];
        for (int i = 0; i <= MOST_VARIANTS; i++)
            stages[i] = (chains[i] = random_chain(&random))->text;
        try_recipe(&random, stages, random_between(&random, 0, MOST_VARIANTS), options);
        for (int i = 0; i <= MOST_VARIANTS; i++)
            ip_pipeline_free(chains[i]);
    }
}

static void outputs_equal_single_runs_on_the_cpu(void **state) {
    (void)state;
    try_recipes((ip_engine_options){.device.mode = IP_DEVICE_CPU, .threads = 2}, test_rounds(30));
}

static void outputs_equal_single_runs_on_the_gpu(void **state) {
    (void)state;
    require_gpu();
    try_recipes((ip_engine_options){.device = {.mode = IP_DEVICE_GPU, .local_rank = -1}, .threads = 1},
                test_rounds(gpu_is_slow() ? 3 : 30));
}

// A lane borrows just what it expects to need, so a batch that outgrows its guess must begin again.
static void outputs_equal_single_runs_in_a_fixed_pool(void **state) {
    (void)state;
    require_gpu();
    try_recipes((ip_engine_options){.device = {.mode = IP_DEVICE_GPU, .local_rank = -1},
                                    .threads = 1,
                                    .gpu_memory = (size_t)256 << 20},
                0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outputs_equal_single_runs_on_the_cpu),
        cmocka_unit_test(outputs_equal_single_runs_on_the_gpu),
        cmocka_unit_test(outputs_equal_single_runs_in_a_fixed_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
