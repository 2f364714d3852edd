#include "work/losses.h"

#include "codec/pages/join.h"

static const char *lost_pixels(uint32_t notes) {
    return notes & IP_NOTE_FIRST_FRAME        ? "its other pages or frames"
           : notes & IP_NOTE_REDUCED_DEPTH    ? "its bit depth"
           : notes & IP_NOTE_MAXIMUM_LEFT_OUT ? "the maximum of its samples"
           : notes & IP_NOTE_EXTRA_CHANNELS   ? "its bands or channels beyond colour and alpha"
           : notes & IP_NOTE_INDICES_CHANGED ? "its palette's indices, which resize and rotate keep with filter=nearest"
                                             : NULL;
}

bool ip_check_nothing_is_lost(const ip_recipe *recipe, ip_work *work, const char *uncarried) {
    if (!work->replaces_input)
        return true;
    bool format_was_given = recipe->encode.format != IP_FORMAT_NONE;
    if (!format_was_given && ip_has_alpha(work->header.shape.channels) && !ip_format_holds_alpha(work->output_format))
        return ip_fail(&work->error, IP_ERROR_INPUT,
                       "it has alpha, which the format of its suffix would lose, so it stays as it is; rename it, or "
                       "ask for that format with -f");
    if (work->header.notes & IP_NOTE_NOT_LOSSLESS)
        return ip_fail(&work->error, IP_ERROR_INPUT,
                       "this JPEG cannot be replaced --lossless, which only turns, flips and crops whole blocks, so it "
                       "stays as it is; write it with -f png or -f webp");
    const ip_paging *page = &work->page;
    bool loses_pages = page->count < page->total || (page->total > 1 && !ip_format_joins_pages(work->output_format));
    bool loses_bits = work->is_planned && work->header.shape.sample == IP_U16 && work->shape.sample == IP_U8;
    const char *lost = lost_pixels(work->header.notes | (loses_pages ? IP_NOTE_FIRST_FRAME : 0) |
                                   (loses_bits ? IP_NOTE_REDUCED_DEPTH : 0));
    if (lost)
        return ip_fail(&work->error, IP_ERROR_INPUT,
                       "replacing this file would lose %s, so it stays as it is; write to another folder", lost);
    if (format_was_given && work->output_format != work->header.format)
        return true;
    lost = work->header.notes & IP_NOTE_PLACEMENT_LEFT_OUT ? "its map coordinates or calibration" : uncarried;
    return !lost || ip_fail(&work->error, IP_ERROR_INPUT,
                            "replacing this file would lose %s, so it stays as it is; write to another folder, or give "
                            "up its metadata with --metadata color",
                            lost);
}

ip_metadata_policy ip_policy_of(const ip_recipe *recipe, const ip_work *work) {
    return recipe->metadata == IP_METADATA_DEFAULT && work->replaces_input ? IP_METADATA_ALL : recipe->metadata;
}

bool ip_carry_metadata(const ip_recipe *recipe, ip_work *work, ip_shape picture, ip_arena *arena,
                       ip_metadata *metadata) {
    ip_destination destination = {work->output_format, ip_policy_of(recipe, work), picture, work->changes,
                                  recipe->encode.dpi};
    return ip_metadata_for_output(&work->header.metadata, &destination, arena, metadata, &work->header.notes,
                                  &work->error) &&
           ip_check_nothing_is_lost(recipe, work, metadata->uncarried);
}

uint32_t ip_notes_on_replacing(const ip_recipe *recipe, const ip_work *work, const ip_encode_options *options,
                               ip_shape picture) {
    const ip_storage *original = &work->header.storage;
    bool is_coarser = (!ip_recipe_quality(recipe, options->format) && ip_quantises_more(original, options)) ||
                      ip_subsamples_more(original, picture, options);
    return (original->has_palette ? IP_NOTE_PALETTE_EXPANDED : 0) |
           (original->is_cmyk_or_lab ? IP_NOTE_BECAME_RGB : 0) | (is_coarser ? IP_NOTE_LOWER_QUALITY : 0);
}
