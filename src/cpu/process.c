#include "cpu/process.h"

#include "core/clock.h"
#include "cpu/streaming.h"
#include "work/outputs.h"

// An encoded file is seldom larger than its pixels, but some encoders also keep a working copy of them.
static size_t encoder_memory(const ip_recipe *recipe, ip_format format, ip_shape shape) {
    enum { AV1_COPIES = 8, OTHER_COPIES = 4, TRIAL_COPIES = 6 };
    bool copies = format == IP_FORMAT_WEBP || recipe->encode.progressive || recipe->encode.lossless;
    size_t count = format == IP_FORMAT_AVIF  ? AV1_COPIES
                   : recipe->encode.optimize ? TRIAL_COPIES
                   : copies                  ? OTHER_COPIES
                                             : 1;
    return format == IP_FORMAT_NONE ? 0 : ip_image_bytes(shape) * count;
}

// Nothing is freed until all outputs are delivered.
static size_t memory_from(const ip_workshop *shop, const ip_work *work, const ip_plan *plan) {
    size_t memory = ip_cpu_memory(plan, shop->threads);
    for (const ip_plan *branch = plan->branches; branch; branch = branch->sibling)
        memory += memory_from(shop, work, branch);
    ip_format format = ip_recipe_format(shop->recipe, ip_first_output(plan->outputs), work->output_format);
    return memory + (plan->branches ? 0 : encoder_memory(shop->recipe, format, plan->target));
}

size_t ip_cpu_process_memory(ip_workshop *shop, ip_work *work) {
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    if (!cached && work->error.kind == IP_ERROR_DROPPED)
        return 0;
    // A plan that fails now may still succeed on what the decoder finds, so that is left to the executors.
    const ip_plan *plan = cached ? &cached->plan : &(ip_plan){work->header.shape, work->header.shape, .outputs = 1};
    work->error.kind = IP_ERROR_NONE;
    return work->header.decoder_bytes + ip_image_bytes(plan->source) + memory_from(shop, work, plan);
}

typedef struct process {
    ip_workshop *shop;
    ip_work *work;
    ip_cpu_options options;
    ip_cpu_seconds seconds;
} process;

static bool decode_then_run(process *self, ip_image *result) {
    ip_workshop *shop = self->shop;
    ip_work *work = self->work;
    ip_image source;
    double start = ip_now();
    if (!ip_image_allocate(&source, work->header.shape, &shop->scratch, &work->error) ||
        !ip_work_decode(shop, work, &shop->scratch, &source))
        return false;
    self->seconds.decode = ip_now() - start;
    // Planned only now, because decoding may have found fewer channels, or an orientation.
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    return cached &&
           ip_cpu_run(&cached->plan, &source, &self->options, &shop->scratch, result, work->measurements, &work->error);
}

static void encode(process *self, ip_work *output, const ip_image *result) {
    double start = ip_now();
    ip_work_encode(self->shop, output, result);
    self->seconds.encode[output->output_number] = ip_now() - start;
}

// From a plan that has run, and whose measurements its first output holds.
static void go_on(process *self, const ip_plan *plan, const ip_image *result) {
    ip_work *first = ip_outputs_first(self->work, plan);
    if (!ip_outputs_judge(self->work, plan, first->measurements))
        return;
    if (!plan->branches)
        encode(self, first, result);
    const ip_plan *branch = plan->pause
                                ? ip_outputs_resume(self->shop->recipe, self->work, plan, &self->shop->plans.arena)
                                : plan->branches;
    for (; branch; branch = branch->sibling) {
        if (branch->failure)
            continue;
        ip_measurement *measurements = ip_outputs_first(self->work, branch)->measurements;
        ip_image made;
        ip_error error;
        if (ip_cpu_run(branch, result, &self->options, &self->shop->scratch, &made, measurements, &error))
            go_on(self, branch, &made);
        else
            ip_outputs_fail(self->work, branch, &error);
    }
}

ip_cpu_seconds ip_cpu_process(ip_workshop *shop, ip_work *work, const atomic_bool *cancelled) {
    process self = {
        shop, work, {shop->recipe->isa, shop->threads, shop->recipe->timed ? &shop->timings : NULL, cancelled}};
    ip_image result;
    double start = ip_now();
    if (!ip_cpu_run_while_decoding(shop, work, &self.options, &result) && !decode_then_run(&self, &result))
        return self.seconds;
    work->ran.stages = IP_RAN_ON_CPU;
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    if (!cached || !ip_outputs_list(shop->recipe, work, &shop->scratch, &work->error))
        return self.seconds;
    ip_outputs_expect(shop->recipe, work, &cached->plan);
    go_on(&self, &cached->plan, &result);
    self.seconds.stages = ip_now() - start - self.seconds.decode;
    for (const ip_work *output = work; output; output = output->next_output)
        self.seconds.stages -= self.seconds.encode[output->output_number];
    return self.seconds;
}
