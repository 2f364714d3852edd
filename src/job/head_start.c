#include "job/head_start.h"

#include "gpu/devices.h"
#include "gpu/lane.h"

// A fast core's time for a pixel of an ordinary job. Slower ones are found out by the clock, once the work has begun.
static const double SECONDS_A_PIXEL = 2e-9;

enum { SAMPLES_A_DOUBLING = 4 };

// With several GPUs and no list, the choice may depend on a rank that is not known yet.
static void *start_gpu(void *argument) {
    ip_head_start *early = argument;
    const ip_device_choice *choice = &early->setup->options->device;
    ip_error ignored;
    size_t free_bytes;
    int visible = ip_gpu_count(&ignored);
    early->found_none = visible == 0;
    if (choice->gpu_count > 0 || visible == 1)
        ip_gpu_start(choice->gpu_count > 0 ? choice->gpus[0] : 0, &free_bytes, &ignored);
    return NULL;
}

static void spawn(ip_head_start *early) {
    early->running = pthread_create(&early->thread, NULL, start_gpu, early) == 0;
}

static uint64_t pixels_for_gpus(const ip_input *input, const ip_recipe *recipe) {
    ip_header header;
    if (!ip_gpus_decode(input->format) || !ip_peek_header(input, recipe, &header))
        return 0;
    return (uint64_t)header.shape.width * header.shape.height;
}

static void sample_inputs(void *user) {
    ip_head_start *early = user;
    const ip_setup *setup = early->setup;
    size_t count = setup->inputs.count, share = count / (size_t)ip_max(setup->shard.count, 1);
    if (early->running || share <= (size_t)early->threads)
        return;
    for (size_t i = 0; i < SAMPLES_A_DOUBLING; i++, early->sampled++)
        early->sampled_pixels += pixels_for_gpus(&setup->inputs.items[count - 1 - i * count / 2 / SAMPLES_A_DOUBLING],
                                                 &setup->options->recipe);
    double pixels = (double)early->sampled_pixels / (double)early->sampled * (double)share;
    if (pixels * SECONDS_A_PIXEL / early->threads > IP_WORTH_A_GPU_SECONDS)
        spawn(early);
}

void ip_head_start_begin(ip_head_start *early, ip_setup *setup, int threads) {
    const ip_job_options *options = setup->options;
    *early = (ip_head_start){.setup = setup, .threads = threads};
    if (options->mode == IP_JOB_DRY_RUN)
        return;
    if (options->device.mode == IP_DEVICE_GPU)
        spawn(early);
    // A resumed job may have nothing left to do.
    if (options->device.mode == IP_DEVICE_AUTO && !options->resume) {
        setup->inputs.on_growth = sample_inputs;
        setup->inputs.user = early;
    }
}

void ip_head_start_end(ip_head_start *early) {
    if (early->running)
        pthread_join(early->thread, NULL);
}
