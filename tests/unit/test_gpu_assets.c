// Assets go up once for a queue. The tests see that by changing the host's mark, which no user can.
#include "gpu/stages.h"
#include "overlay/overlay.h"
#include "support/fill_gpu.h"
#include "support/test.h"
#include "work/recipe.h"

enum { SIDE = 16, AMPLE = 8 << 20 };

typedef struct fixture {
    ip_gpu_queue queue;
    ip_pipeline *pipeline;
    ip_arena arena;
    ip_plan plan;
} fixture;

static void paint_mark(const fixture *own, uint8_t level) {
    const ip_mark *mark = (const ip_mark *)own->plan.steps[0]->asset.data;
    *(uint32_t *)ip_mark_row(mark, 0) = 0xFF000000 | level;
}

// Takes and overwrites all that it reserves beyond the plan's need, before or after the stages, as codecs would.
static int first_sample(fixture *own, size_t reserved, size_t taken, bool takes_first) {
    ip_gpu_queue *queue = &own->queue;
    ip_error error;
    size_t source_size = ip_image_bytes(own->plan.source);
    ip_gpu_need need = ip_gpu_stages_need(&own->plan);
    need.device_bytes += source_size + reserved;
    assert_succeeds(ip_gpu_reserve(queue, need, &error), error);
    if (takes_first)
        fill_on_gpu(queue, ip_gpu_take(queue, taken), 0, taken);
    ip_gpu_run run = {.plan = &own->plan, .source = ip_image_at(ip_gpu_take(queue, source_size), own->plan.source)};
    fill_on_gpu(queue, run.source.pixels, 0, source_size);
    ip_gpu_run_stages(queue, &run, 1, NULL);
    if (!takes_first)
        fill_on_gpu(queue, ip_gpu_take(queue, taken), 0, taken);
    uint8_t sample = 0;
    ip_gpu_copy_down(queue, &sample, run.target.pixels, 1);
    assert_succeeds(ip_gpu_wait(queue, &error), error);
    return sample;
}

static void an_asset_stays_until_its_room_or_its_pipeline_is_gone(void **state) {
    (void)state;
    require_gpu();
    fixture own = {0};
    ip_error error;
    assert_succeeds(ip_gpu_queue_open(&own.queue, 0, &error), error);
    assert_succeeds(own.pipeline = ip_pipeline_parse("overlay:assets/logo.png,at=0/0", &error), error);
    ip_recipe recipe = ip_default_recipe(own.pipeline);
    assert_succeeds(ip_recipe_plan(&recipe, (ip_plan_key){{SIDE, SIDE, 3}}, &own.arena, &own.plan, &error), error);
    assert_true(ip_gpu_stages_need(&own.plan).pinned_bytes < own.plan.steps[0]->asset.size);

    paint_mark(&own, 1);
    assert_int_equal(first_sample(&own, AMPLE, 0, false), 1);
    paint_mark(&own, 2);
    assert_int_equal(first_sample(&own, AMPLE, AMPLE, false), 1);
    assert_int_equal(first_sample(&own, AMPLE, AMPLE, true), 1);

    // Another pipeline's mark at the same address, first with room beside the old one and then without.
    own.plan.assets_serial++;
    assert_int_equal(first_sample(&own, 0, 0, false), 2);
    paint_mark(&own, 3);
    own.plan.assets_serial++;
    assert_int_equal(first_sample(&own, AMPLE, AMPLE, false), 3);

    // A batch without stages fills the region; then the region grows.
    paint_mark(&own, 4);
    size_t all = own.queue.device_memory.capacity;
    assert_succeeds(ip_gpu_reserve_device(&own.queue, all, &error), error);
    fill_on_gpu(&own.queue, ip_gpu_take(&own.queue, all), 0, all);
    assert_succeeds(ip_gpu_wait(&own.queue, &error), error);
    assert_int_equal(first_sample(&own, 0, 0, false), 4);
    paint_mark(&own, 5);
    assert_int_equal(first_sample(&own, (size_t)2 * AMPLE, 0, false), 5);

    // An asset that lives only as long as its plan goes up each time.
    own.plan.assets_serial = 0;
    for (uint8_t level = 6; level < 8; level++) {
        paint_mark(&own, level);
        assert_int_equal(first_sample(&own, 0, 0, false), level);
    }
    ip_gpu_queue_close(&own.queue);
    ip_arena_free(&own.arena);
    ip_pipeline_free(own.pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_asset_stays_until_its_room_or_its_pipeline_is_gone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
