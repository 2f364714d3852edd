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

bool ip_cpu_run_while_decoding(ip_workshop *shop, ip_work *work, const ip_cpu_options *options, ip_image *result) {
    // Decoding is serial, so threads that share an image have more from splitting the stages.
    if (work->header.format != IP_FORMAT_JPEG || options->threads > 1)
        return false;
    ip_error ignored; // the other way meets every error again
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    work->error.kind = IP_ERROR_NONE;
    if (!cached)
        return false;

    ip_shape decoded = cached->after_gray.source;
    ip_rect wanted = part_read_by(&cached->after_gray);
    ip_step decode = {&DECODE, DECODE.name, .source = decoded, .target = decoded, .report_slot = -1};
    ip_plan plan = {decoded, decoded, &(ip_step *){&decode}, 1};
    if (!ip_plan_append(&plan, &cached->after_gray, &shop->scratch))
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
