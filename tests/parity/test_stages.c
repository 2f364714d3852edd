// Every stage, and random chains of stages, against the naive versions: on each instruction set, with several thread
// counts, with and without the planner's shortcuts, and on the GPU. Those that take 16 bits run on such
// images too. Arguments name the stages to test, or `chains`.
#include "cpu/executor.h"
#include "parity/random_pipeline.h"
#include "parity/trial.h"
#include "support/test.h"
#include "work/recipe.h"

#include <stdio.h>

enum { BATCH = 24 };

typedef struct subject {
    char name[64];
    const ip_stage *stage; // NULL for chains
    bool on_gpu;
} subject;

typedef struct cpu_runner {
    test_random *random;
    ip_isa isa;
} cpu_runner;

static void run_step_in_pieces(void *context, const ip_step *step, const ip_task *task, uint8_t *block, size_t size) {
    (void)block;
    (void)size;
    const cpu_runner *runner = context;
    for (int first = 0, end; first < step->target.height; first = end) {
        end = random_between(runner->random, first + 1, step->target.height);
        step->operation->cpu[runner->isa](task, first, end);
    }
}

static void assert_executor(const trial *expected, const ip_plan *plan, ip_cpu_options options, ip_arena *arena) {
    char who[96];
    snprintf(who, sizeof who, "%s with %d threads%s", ip_isa_name(options.isa), options.threads,
             plan == &expected->plan ? " and shortcuts" : "");
    ip_image result;
    ip_measurement measurements[IP_MAX_REPORTS];
    ip_error error;
    assert_succeeds(ip_cpu_run(plan, &expected->source, &options, arena, &result, measurements, &error), error);
    assert_trial_result(expected, who, &result, measurements);
}

static void assert_trial_on_cpu(test_random *random, const trial *expected) {
    ip_arena arena = {0};
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
        assert_guarded_steps(expected, ip_isa_name(isa), run_step_in_pieces, &(cpu_runner){random, isa}, &arena);
        assert_executor(expected, &expected->literal_plan, (ip_cpu_options){isa, 1, NULL}, &arena);
        assert_executor(expected, &expected->plan, (ip_cpu_options){isa, random_between(random, 1, 7), NULL}, &arena);
    }
    ip_arena_free(&arena);
}

static ip_pipeline *pipeline_for(test_random *random, const ip_stage *stage, int number, ip_sample sample) {
    if (!stage)
        return sample == IP_U16 ? random_chain_16(random) : random_chain(random);
    int example = number / IP_MAX_CHANNELS;
    ip_text text = {0};
    if (example < IP_MAX_EXAMPLES && stage->examples[example])
        ip_text_add(&text, stage->examples[example]);
    else
        add_random_stage(random, stage, &text);
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(text.data, &error);
    ip_text_free(&text);
    assert_succeeds(pipeline, error);
    return pipeline;
}

// Random stages have no pixels of their own, so what they draw for some image is tested in their place.
static ip_pipeline *as_plain_stages(test_random *random, ip_pipeline *pipeline, ip_arena *arena) {
    if (!pipeline->draws)
        return pipeline;
    ip_recipe recipe = ip_default_recipe(pipeline);
    ip_plan_key key = {{random_between(random, 160, 260), random_between(random, 160, 260), 3},
                       .draw_key = random_next(random)};
    ip_plan plan;
    ip_error error;
    ip_pipeline *plain =
        ip_pipeline_parse(ip_recipe_plan(&recipe, key, arena, &plan, &error) ? plan.drawn : "", &error);
    assert_succeeds(plain, error);
    ip_pipeline_free(pipeline);
    return plain;
}

static int run_batch(test_random *random, const subject *tested, int first_number, ip_sample sample) {
    ip_arena arena = {0};
    ip_pipeline *pipelines[BATCH];
    trial trials[BATCH];
    int count = 0;
    for (int i = 0; i < BATCH; i++) {
        pipelines[i] = as_plain_stages(random, pipeline_for(random, tested->stage, first_number + i, sample), &arena);
        count += (sample == IP_U16 ? make_trial_16 : make_trial)(random, pipelines[i], 1 + i % IP_MAX_CHANNELS, &arena,
                                                                 &trials[count]);
    }
    for (int i = 0; !tested->on_gpu && i < count; i++)
        assert_trial_on_cpu(random, &trials[i]);
#ifdef IP_WITH_CUDA
    if (tested->on_gpu)
        assert_trials_on_gpu(trials, count, &arena);
#endif
    for (int i = 0; i < BATCH; i++)
        ip_pipeline_free(pipelines[i]);
    ip_arena_free(&arena);
    return count;
}

static void equals_the_naive_version(void **state) {
    const subject *tested = *state;
    if (tested->on_gpu)
        require_gpu();
    test_random random = random_start();
    int compared = 0;
    for (int batch = 0; batch < test_rounds(!tested->stage ? 12 : tested->stage->draw ? 1 : 3); batch++)
        compared += run_batch(&random, tested, batch * BATCH, IP_U8);
    assert_true(compared > 0);
    if (tested->stage && !tested->stage->takes_16_bits)
        return;
    compared = 0;
    for (int batch = 0; batch < test_rounds(!tested->stage ? 4 : tested->stage->draw ? 1 : 2); batch++)
        compared += run_batch(&random, tested, batch * BATCH, IP_U16);
    assert_true(compared > 0);
}

static bool is_named(const char *name, int argc, char **argv) {
    bool named = argc == 1;
    for (int i = 1; i < argc; i++)
        named |= strcmp(argv[i], name) == 0;
    return named;
}

int main(int argc, char **argv) {
    static subject subjects[2 * IP_MAX_STAGES];
    static struct CMUnitTest tests[2 * IP_MAX_STAGES];
    size_t count = 0;
    for (size_t i = 0; i < 2 * (ip_stage_count + 1); i++) {
        subject *tested = &subjects[count];
        *tested = (subject){.stage = i / 2 < ip_stage_count ? ip_stages[i / 2] : NULL, .on_gpu = i % 2};
        const char *name = tested->stage ? tested->stage->name : "chains";
        snprintf(tested->name, sizeof tested->name, "%s on the %s", name, tested->on_gpu ? "GPU" : "CPU");
        if (is_named(name, argc, argv))
            tests[count++] = (struct CMUnitTest){tested->name, equals_the_naive_version, NULL, NULL, tested};
    }
    return count == 0 || _cmocka_run_group_tests("stages", tests, count, NULL, NULL);
}
