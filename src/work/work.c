#include "work/work.h"

#include "core/clock.h"

static ip_decode_options decode_options(const ip_recipe *recipe, const ip_work *work) {
    return (ip_decode_options){.max_pixels = recipe->max_pixels,
                               .named_format = work->named_format,
                               .to_srgb = recipe->pipeline->to_srgb,
                               .isa = recipe->isa};
}

static bool check_nothing_is_lost(const ip_recipe *recipe, ip_work *work) {
    if (!work->replaces_input)
        return true;
    if (recipe->encode.format == IP_FORMAT_NONE && ip_has_alpha(work->header.shape.channels) &&
        !ip_format_holds_alpha(work->output_format))
        return ip_fail(&work->error, IP_ERROR_INPUT,
                       "it has alpha, which the format of its suffix would lose, so it stays as it is; rename it, or "
                       "ask for that format with -f");
    if (recipe->encode.lossless && work->output_format == IP_FORMAT_JPEG)
        return ip_fail(&work->error, IP_ERROR_INPUT,
                       "a JPEG cannot be replaced --lossless, so it stays as it is; write it with -f png or -f webp");
    const char *lost = work->header.notes & IP_NOTE_FIRST_FRAME     ? "its other pages or frames"
                       : work->header.notes & IP_NOTE_REDUCED_DEPTH ? "its bit depth"
                                                                    : NULL;
    return !lost || ip_fail(&work->error, IP_ERROR_INPUT,
                            "replacing this file would lose %s, so it stays as it is; write to another folder", lost);
}

bool ip_work_read_header(ip_workshop *shop, ip_work *work) {
    ip_decode_options options = decode_options(shop->recipe, work);
    return ip_read_header(work->input, &options, &shop->inputs, &work->header, &work->error) &&
           check_nothing_is_lost(shop->recipe, work);
}

const ip_cached_plan *ip_work_plan(ip_workshop *shop, ip_work *work) {
    return ip_plan_cache_get(&shop->plans, ip_plan_key_of(shop->recipe, &work->header, work->output_format),
                             &work->error);
}

bool ip_work_decode(ip_workshop *shop, ip_work *work, ip_arena *arena, ip_image *image) {
    ip_decode_options options = decode_options(shop->recipe, work);
    double start = ip_now();
    bool decoded = ip_decode(work->input, &options, arena, &work->header, image, &work->error);
    ip_timings_add(&shop->timings, "decode", false, ip_now() - start);
    work->ran.decode = IP_RAN_ON_CPU;
    return decoded && check_nothing_is_lost(shop->recipe, work);
}

ip_shape ip_work_picture_shape(const ip_work *work, ip_shape result) {
    if (result.layout != IP_PLANAR || work->output_format == IP_FORMAT_NPY || work->output_format == IP_FORMAT_SAMPLES)
        return result;
    return (ip_shape){.width = result.width, .height = ip_row_count(result), .channels = 1, .sample = result.sample};
}

ip_encode_options ip_work_encode_options(const ip_workshop *shop, const ip_work *work) {
    ip_encode_options options = shop->recipe->encode;
    options.format = work->output_format;
    options.lossless |= work->header.lossless_webp && options.quality == 0;
    options.quality = options.quality ? options.quality : IP_DEFAULT_QUALITY;
    options.isa = shop->recipe->isa;
    options.threads = shop->threads;
    return options;
}

bool ip_work_output_metadata(ip_workshop *shop, ip_work *work, ip_shape picture, ip_metadata *metadata) {
    ip_metadata_policy policy = shop->recipe->metadata;
    if (policy == IP_METADATA_DEFAULT)
        policy = work->replaces_input ? IP_METADATA_ALL : IP_METADATA_COLOR;
    return ip_metadata_for_output(&work->header.metadata, policy, !shop->recipe->keep_orientation, picture,
                                  &shop->scratch, metadata, &work->error);
}

bool ip_work_encode(ip_workshop *shop, ip_work *work, const ip_image *result) {
    if (work->output_format == IP_FORMAT_NONE)
        return true;
    ip_image picture = *result;
    picture.shape = ip_work_picture_shape(work, result->shape);
    ip_encode_options options = ip_work_encode_options(shop, work);
    ip_metadata metadata;
    double start = ip_now();
    bool encoded = ip_work_output_metadata(shop, work, picture.shape, &metadata) &&
                   ip_encode(&picture, &metadata, &options, &shop->scratch, &work->output, &work->error);
    ip_timings_add(&shop->timings, "encode", false, ip_now() - start);
    work->ran.encode = IP_RAN_ON_CPU;
    return encoded;
}
