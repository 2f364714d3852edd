#include "cpu/process.h"

#include "core/clock.h"
#include "cpu/streaming.h"

size_t ip_cpu_process_memory(ip_workshop *shop, ip_work *work) {
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    if (!cached && work->error.kind == IP_ERROR_DROPPED)
        return 0;
    // A plan that fails now may still succeed on what the decoder finds, so that is left to the executors.
    const ip_plan *plan = cached ? &cached->plan : &(ip_plan){work->header.shape, work->header.shape};
    work->error.kind = IP_ERROR_NONE;
    // An encoded file is seldom larger than its pixels, but these encoders also keep a working copy of them.
    bool copies = work->output_format == IP_FORMAT_WEBP || shop->recipe->encode.progressive;
    size_t encoder = work->output_format == IP_FORMAT_NONE ? 0 : ip_image_bytes(plan->target) * (copies ? 4 : 1);
    return work->header.decoder_bytes + ip_image_bytes(plan->source) + ip_cpu_memory(plan, shop->threads) + encoder;
}

static bool decode_then_run(ip_workshop *shop, ip_work *work, const ip_cpu_options *options, ip_image *result,
                            double *decode_seconds) {
    ip_image source;
    double start = ip_now();
    if (!ip_image_allocate(&source, work->header.shape, &shop->scratch, &work->error) ||
        !ip_work_decode(shop, work, &shop->scratch, &source))
        return false;
    *decode_seconds = ip_now() - start;
    // Planned only now, because decoding may have found fewer channels, or an orientation.
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    return cached &&
           ip_cpu_run(&cached->plan, &source, options, &shop->scratch, result, work->measurements, &work->error);
}

ip_cpu_seconds ip_cpu_process(ip_workshop *shop, ip_work *work, const atomic_bool *cancelled) {
    ip_cpu_options options = {shop->recipe->isa, shop->threads, shop->recipe->timed ? &shop->timings : NULL, cancelled};
    ip_cpu_seconds seconds = {0, 0, 0};
    ip_image result;
    double start = ip_now();
    if (!ip_cpu_run_while_decoding(shop, work, &options, &result) &&
        !decode_then_run(shop, work, &options, &result, &seconds.decode))
        return seconds;
    double staged = ip_now();
    work->shape = result.shape;
    work->ran.stages = IP_RAN_ON_CPU;
    if (ip_work_judge(shop, work))
        ip_work_encode(shop, work, &result);
    seconds.stages = staged - start - seconds.decode;
    seconds.encode = ip_now() - staged;
    return seconds;
}
