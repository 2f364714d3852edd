#include "cpu/streaming.h"

#include "codec/jpeg/decode/decoder.h"
#include "cpu/chain.h"

static void decode_rows(const ip_task *task, int first, int end) {
    ip_jpeg_decoder_read((ip_jpeg_decoder *)task->constants, &task->target, first, end);
}

static const ip_operation DECODE = {
    .name = "decode", .kind = IP_KIND_WINDOW, .cpu = {decode_rows, decode_rows, decode_rows}};

static ip_rect part_read_by(const ip_plan *plan) {
    ip_shape made = plan->step_count ? plan->steps[0]->target : plan->source;
    ip_rect whole = {0, 0, made.width, made.height};
    ip_rect part = plan->step_count ? ip_step_reads(plan->steps[0], whole) : whole;
    return part.width > 0 ? part : (ip_rect){0, 0, 1, 1};
}

static bool prepend(ip_step *step, ip_plan *plan, ip_arena *arena) {
    ip_step **steps = ip_arena_take(arena, ((size_t)plan->step_count + 1) * sizeof(ip_step *));
    if (!steps)
        return false;
    steps[0] = step;
    for (int i = 0; i < plan->step_count; i++)
        steps[i + 1] = plan->steps[i];
    plan->steps = steps;
    plan->step_count++;
    return true;
}

bool ip_cpu_run_while_decoding(ip_workshop *shop, ip_work *work, const ip_cpu_options *options, ip_image *result) {
    // Decoding is serial, so threads that share an image have more from splitting the stages.
    if (work->header.format != IP_FORMAT_JPEG || options->threads > 1)
        return false;
    ip_error ignored; // the other way meets every error again
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    work->error.kind = IP_ERROR_NONE;
    if (!cached)
        return false;

    ip_plan plan = cached->after_gray;
    ip_rect wanted = part_read_by(&plan);
    ip_step decode = {&DECODE, DECODE.name, .source = plan.source, .target = plan.source, .report_slot = -1};
    if (!prepend(&decode, &plan, &shop->scratch))
        return false;
    ip_chain chain = ip_chain_at(&plan, 0, 1);
    if (!ip_chain_runs_downward(&chain))
        return false;
    decode.constants = ip_jpeg_decoder_open(work->input, work->header.shape, wanted, options->isa, &shop->scratch);
    ip_image unread = {.shape = plan.source};
    if (!decode.constants || !ip_cpu_run(&plan, &unread, options, &shop->scratch, result, work->measurements, &ignored))
        return false;
    work->ran.decode = IP_RAN_ON_CPU;
    return ip_jpeg_decoder_finish(decode.constants);
}
