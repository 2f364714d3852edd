// A pipeline on a random image, with the naive stages' result to hold the shipped ones against.
#pragma once

#include "support/random.h"
#include "work/recipe.h"

typedef struct trial {
    const ip_pipeline *pipeline;
    ip_image source;
    ip_plan literal_plan, plan; // without and with the planner's shortcuts, and straight through any pauses
    ip_image expected;
    const uint64_t *expected_measurements[IP_MAX_REPORTS];
    const ip_step *pausing_steps[IP_MAX_REPORTS];       // of the literal plan
    const uint64_t *measured_at_pauses[IP_MAX_REPORTS]; // which the plan went on from
    int pause_count;
} trial;

// False when the naive stages and the planner both refuse the image; the test fails when only one of them does.
bool make_trial(test_random *random, const ip_pipeline *pipeline, int channels, ip_arena *arena, trial *result);

// On a 16-bit image, where the plainest CPU run stands in for the naive stages: tests/cli/test_depth_stages.py holds
// that against NumPy. False when the planner refuses the image.
bool make_trial_16(test_random *random, const ip_pipeline *pipeline, int channels, ip_arena *arena, trial *result);

// Fails the test at the first difference. `measurements` may be NULL.
void assert_trial_result(const trial *expected, const char *who, const ip_image *image,
                         const ip_measurement *measurements);

// The room at a guarded task's `measurement`.
static inline size_t measurement_room(ip_shape source) {
    return (16 << 10) + (source.sample == IP_U16 ? sizeof(uint64_t) * (size_t)source.channels << 16 : 0);
}

// Runs one step from and to host memory. The task's images and scratch lie in `block`, whose bytes come back as the
// step left them.
typedef void step_runner(void *context, const ip_step *step, const ip_task *task, uint8_t *block, size_t block_size);

// Runs the literal plan a step at a time, with guard bytes around the scratch and around every row of the target.
void assert_guarded_steps(const trial *expected, const char *who, step_runner *run, void *context, ip_arena *arena);

// The plans with shortcuts as one batch, and each literal plan between guards.
void assert_trials_on_gpu(const trial *trials, int count, ip_arena *arena);
