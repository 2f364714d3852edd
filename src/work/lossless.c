#include "work/lossless.h"

#include "work/losses.h"

static bool only_optimizes(const ip_recipe *recipe, const ip_work *work) {
    const ip_encode_options *asked = &recipe->encode;
    return asked->optimize && !asked->perceptual && asked->subsampling == IP_SUBSAMPLING_420 &&
           !ip_recipe_quality(recipe, IP_FORMAT_JPEG) && work->header.format == IP_FORMAT_JPEG &&
           ip_recipe_pipeline(recipe, work->output_number)->use_count == 0;
}

bool ip_wants_coefficients(const ip_recipe *recipe, const ip_work *work) {
    // A caller's own pixels come with a header, but without a file.
    return work->output_format == IP_FORMAT_JPEG && work->input.size &&
           (recipe->encode.lossless || only_optimizes(recipe, work));
}

// Decoding converts inks, so a stage that asks for that has no step.
static bool converts_inks(const ip_pipeline *pipeline, const ip_header *header) {
    return pipeline->converts_inks && header->storage.is_cmyk_or_lab;
}

bool ip_repack_output(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, bool as_stored,
                      ip_arena *arena) {
    ip_work trial = *work;
    ip_original original = {work->input, &trial.header, work->stored_geometry, work->shape};
    if (as_stored) {
        original = (ip_original){work->input, &trial.header, ip_geometry_unmoved(), work->header.shape};
        trial.changes = (ip_changes){.profile = work->header.metadata.icc};
    }
    if (work->header.storage.is_cmyk_or_lab) {
        trial.changes.in_srgb = false;
        trial.changes.profile = work->header.ink_profile;
    }
    ip_metadata metadata;
    if (!ip_carry_metadata(recipe, &trial, original.shape, arena, &metadata) ||
        !ip_repack(&original, &metadata, options, arena, &trial.output, &trial.error)) {
        work->error = trial.error;
        return false;
    }
    if (ip_encoded_size(&trial.output))
        *work = trial;
    return true;
}

bool ip_keep_coefficients(const ip_recipe *recipe, ip_work *work, const ip_encode_options *options, ip_arena *arena) {
    work->output = (ip_encoded){0};
    if (work->header.format == IP_FORMAT_JPEG && work->only_moved &&
        !converts_inks(ip_recipe_pipeline(recipe, work->output_number), &work->header) &&
        !ip_repack_output(recipe, work, options, false, arena))
        return false;
    // To turn a photo upright is worth neither its quality nor more bytes than it had.
    size_t size = ip_encoded_size(&work->output);
    if (only_optimizes(recipe, work) && (size == 0 || size > work->input.size) &&
        ip_geometry_moves(work->stored_geometry) && !ip_repack_output(recipe, work, options, true, arena))
        return false;
    if (recipe->encode.lossless && ip_encoded_size(&work->output) == 0)
        work->header.notes |= IP_NOTE_NOT_LOSSLESS;
    return true;
}
