#include "work/smallest.h"

#include "codec/bytes.h"
#include "work/losses.h"
#include "work/lossless.h"

enum {
    NOTES_ON_ENCODING = IP_NOTE_PALETTE_EXPANDED | IP_NOTE_BECAME_RGB | IP_NOTE_LOWER_QUALITY | IP_NOTE_NOT_LOSSLESS |
                        IP_NOTE_PLACEMENT_LEFT_OUT,
    NOTES_ON_OTHER_PICTURES = IP_NOTE_FIRST_FRAME | IP_NOTE_GAIN_MAP,
};

// A caller's own pixels come with a header, but without a file.
static bool is_bound_by_original(const ip_recipe *recipe, const ip_work *work) {
    return recipe->encode.optimize && work->input.size && work->output_format == work->header.format &&
           ip_recipe_pipeline(recipe, work->output_number)->use_count == 0;
}

static bool repack_if_smaller(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options,
                              ip_arena *arena) {
    ip_work repacked = *work;
    repacked.output = (ip_encoded){0};
    repacked.header.notes &= ~(NOTES_ON_ENCODING | ip_format_repacks_whole(work->header.format));
    if (!ip_repack_output(recipe, &repacked, options, true, arena)) {
        work->error = repacked.error;
        return false;
    }
    size_t size = ip_encoded_size(&repacked.output), present = ip_encoded_size(&work->output);
    if (size && (!present || size < present))
        *work = repacked;
    return true;
}

bool ip_keep_coded_pixels(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena) {
    const ip_header *header = &work->header;
    bool would_change = header->storage.is_lossy || (header->notes & ip_format_repacks_whole(header->format));
    bool is_asked = ip_recipe_quality(recipe, header->format) && header->format != IP_FORMAT_PNG &&
                    header->format != IP_FORMAT_TIFF;
    work->output = (ip_encoded){0};
    return !is_bound_by_original(recipe, work) || header->format == IP_FORMAT_JPEG || !would_change || is_asked ||
           repack_if_smaller(recipe, work, options, arena);
}

static bool holds_only_what_is_kept(const ip_recipe *recipe, const ip_work *work, ip_arena *arena) {
    const ip_metadata *input = &work->header.metadata;
    ip_metadata_policy policy = ip_policy_of(recipe, work);
    if (recipe->encode.dpi || policy == IP_METADATA_ALL)
        return !recipe->encode.dpi;
    if (input->remarks.size || input->trailer.size || input->uncarried ||
        (work->header.notes & NOTES_ON_OTHER_PICTURES))
        return false;
    if (policy == IP_METADATA_NONE &&
        (input->icc.size || work->header.ink_profile.size || input->dpi_x > 0 || input->aspect_x))
        return false;
    ip_destination as_stored = {work->output_format, policy, work->header.shape, {.profile = input->icc}};
    ip_metadata kept;
    return ip_metadata_for_output(input, &as_stored, arena, &kept, &(uint32_t){0}, &(ip_error){0}) &&
           ip_bytes_equal(kept.exif, input->exif) && ip_bytes_equal(kept.xmp, input->xmp);
}

bool ip_keep_smallest(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena) {
    if (!is_bound_by_original(recipe, work))
        return true;
    // The input is more than this page.
    if (work->page.pages)
        return repack_if_smaller(recipe, work, options, arena);
    if (ip_encoded_size(&work->output) <= work->input.size)
        return true;
    if (!repack_if_smaller(recipe, work, options, arena))
        return false;
    if (ip_encoded_size(&work->output) > work->input.size && holds_only_what_is_kept(recipe, work, arena)) {
        work->output = (ip_encoded){.body = work->input};
        work->header.notes &= ~(NOTES_ON_ENCODING | NOTES_ON_OTHER_PICTURES | IP_NOTE_REDUCED_DEPTH |
                                IP_NOTE_EXTRA_CHANNELS | IP_NOTE_DATA_LEFT_OUT);
    }
    return true;
}
