// A batch of drawn plans takes few launches, and each image's steps keep their order.
#include "gpu/stages.h"
#include "support/test.h"
#include "work/recipe.h"

enum { IMAGES = IP_MAX_BATCH, MOST_OPERATIONS = 32 };

static ip_plan plans[IMAGES];
static int steps_done[IMAGES], launches, planar_launches;

static void count_launch(const ip_launch *launch) {
    launches++;
    planar_launches += launch->steps[0]->target.layout == IP_PLANAR;
    for (int i = 0; i < launch->count; i++) {
        int image = 0;
        while (image < IMAGES && (steps_done[image] == plans[image].step_count ||
                                  plans[image].steps[steps_done[image]] != launch->steps[i]))
            image++;
        assert_in_range(image, 0, IMAGES - 1);
        steps_done[image]++;
    }
}

static const ip_operation *counted(const ip_operation *operation) {
    static const ip_operation *originals[MOST_OPERATIONS];
    static ip_operation copies[MOST_OPERATIONS];
    int index = 0;
    while (index < MOST_OPERATIONS - 1 && originals[index] && originals[index] != operation)
        index++;
    originals[index] = operation;
    copies[index] = *operation;
    copies[index].gpu = count_launch;
    return &copies[index];
}

static void assert_launches(const char *text, int most) {
    static ip_gpu_run runs[IMAGES];
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(text, &error);
    assert_succeeds(pipeline, error);
    ip_recipe recipe = ip_default_recipe(pipeline);
    ip_arena arena = {0};
    ip_gpu_need need = {0, 0};
    for (int i = 0; i < IMAGES; i++) {
        ip_plan_key key = {{200 + i, 150, 3}, .draw_key = (uint64_t)i};
        assert_succeeds(ip_recipe_plan(&recipe, key, &arena, &plans[i], &error), error);
        for (int k = 0; k < plans[i].step_count; k++)
            plans[i].steps[k]->operation = counted(plans[i].steps[k]->operation);
        runs[i] = (ip_gpu_run){&plans[i], {.shape = key.shape}};
        ip_gpu_add_need(&need, ip_gpu_stages_need(&plans[i]));
        steps_done[i] = 0;
    }
    ip_gpu_queue queue;
    assert_succeeds(ip_gpu_queue_open(&queue, 0, &error) && ip_gpu_reserve(&queue, need, &error), error);
    launches = planar_launches = 0;
    ip_gpu_run_stages(&queue, runs, IMAGES, NULL);
    assert_succeeds(ip_gpu_wait(&queue, &error), error);
    for (int i = 0; i < IMAGES; i++)
        assert_int_equal(steps_done[i], plans[i].step_count);
    print_message("%d launches\n", launches);
    assert_in_range(launches, 1, most);
    assert_int_equal(planar_launches, 1);
    ip_gpu_queue_close(&queue);
    ip_arena_free(&arena);
    ip_pipeline_free(pipeline);
}

static void drawn_plans_share_launches(void **state) {
    (void)state;
    require_gpu();
    assert_launches("random_resized_crop:32 random_flip normalize planar", 6);
    assert_launches("random_resized_crop:32 random_flip trivial_augment random_erase normalize planar", 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(drawn_plans_share_launches)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
