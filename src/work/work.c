#include "work/work.h"

#include "codec/npy.h"
#include "codec/pages/pages.h"
#include "core/clock.h"
#include "shared/index_map.h"
#include "work/losses.h"
#include "work/lossless.h"
#include "work/outputs.h"
#include "work/smallest.h"

#include <strings.h>

ip_workshop ip_workshop_for(const ip_recipe *recipe) {
    return (ip_workshop){.recipe = recipe, .threads = 1, .plans = {.recipe = recipe}};
}

void ip_workshop_reset(ip_workshop *shop) {
    ip_arena_reset(&shop->inputs);
    ip_arena_reset(&shop->scratch);
}

void ip_workshop_shed(ip_workshop *shop) {
    ip_arena_free(&shop->inputs);
    ip_arena_free(&shop->scratch);
}

void ip_workshop_free(ip_workshop *shop) {
    ip_workshop_shed(shop);
    ip_arena_free(&shop->plans.arena);
}

static ip_decode_options decode_options(const ip_recipe *recipe, const ip_work *work) {
    return (ip_decode_options){.max_pixels = recipe->max_pixels,
                               .named_format = work->named_format,
                               .thorough = work->replaces_input || recipe->metadata == IP_METADATA_ALL ||
                                           recipe->metadata == IP_METADATA_PUBLIC,
                               .palette_indices = recipe->palette_indices,
                               .keep_depth = recipe->keep_depth || work->keeps_depth,
                               .isa = recipe->isa};
}

bool ip_work_open_pages(const ip_workshop *shop, ip_work *work, const ip_mapping *mapping) {
    ip_page_range asked = shop->recipe->pages;
    ip_decode_options options = decode_options(shop->recipe, work);
    ip_pages *pages = mapping ? ip_pages_open_mapped(mapping, &options, &work->error)
                              : ip_pages_open(work->input, &options, &work->error);
    if (!pages)
        return false;
    int total = ip_pages_count(pages);
    bool is_plain = ip_pages_are_plain(pages);
    if (is_plain || total < asked.first) {
        ip_pages_close(pages);
        pages = NULL;
    }
    if (total < asked.first)
        return ip_fail(&work->error, IP_ERROR_INPUT, "there is no page %d; its last is page %d", asked.first, total);
    work->page = (ip_paging){asked.first, total, ip_min(asked.last, total) - asked.first + 1, !is_plain, pages};
    return true;
}

bool ip_work_read_header(ip_workshop *shop, ip_work *work) {
    ip_outputs_begin(shop->recipe, work);
    ip_decode_options options = decode_options(shop->recipe, work);
    const ip_paging *page = &work->page;
    return (page->pages
                ? ip_read_page_header(page->pages, page->number, &options, &shop->inputs, &work->header, &work->error)
                : ip_read_header(work->input, &options, &shop->inputs, &work->header, &work->error)) &&
           ip_check_nothing_is_lost(shop->recipe, work, NULL);
}

const ip_cached_plan *ip_work_plan(ip_workshop *shop, ip_work *work) {
    ip_plan_key key = ip_plan_key_of(shop->recipe, &work->header, work->output_format);
    key.draw_key = work->draw_key;
    key.skipped = work->skipped;
    bool lies_on_its_side = key.orientation >= IP_TURN_TRANSPOSE;
    work->upright_width = lies_on_its_side ? key.shape.height : key.shape.width;
    work->upright_height = lies_on_its_side ? key.shape.width : key.shape.height;
    const ip_cached_plan *cached = ip_plan_cache_get(&shop->plans, key, &work->error);
    if (cached && !cached->plan.branches)
        ip_outputs_expect(shop->recipe, work, &cached->plan);
    return cached;
}

bool ip_work_decode(ip_workshop *shop, ip_work *work, ip_arena *arena, ip_image *image) {
    ip_decode_options options = decode_options(shop->recipe, work);
    double start = ip_now();
    bool decoded = ip_decode(work->input, &options, arena, &work->header, image, &work->error);
    ip_timings_add(&shop->timings, "decode", false, ip_now() - start);
    work->ran.decode = IP_RAN_ON_CPU;
    return decoded && ip_check_nothing_is_lost(shop->recipe, work, NULL);
}

ip_shape ip_work_picture_shape(const ip_work *work, ip_shape result) {
    if (result.layout != IP_PLANAR || ip_format_is_array(work->output_format))
        return result;
    return (ip_shape){.width = result.width, .height = ip_row_count(result), .channels = 1, .sample = result.sample};
}

static bool stays_lossless(const ip_work *work) {
    ip_format format = work->header.format;
    return (format == IP_FORMAT_WEBP || format == IP_FORMAT_AVIF) && work->output_format == format &&
           !work->header.storage.is_lossy;
}

ip_encode_options ip_work_encode_options(const ip_workshop *shop, const ip_work *work) {
    ip_encode_options options = shop->recipe->encode;
    options.format = work->output_format;
    options.quality = ip_recipe_quality(shop->recipe, work->output_format);
    options.lossless |= stays_lossless(work) && options.quality == 0;
    options.quality = options.quality ? options.quality : IP_DEFAULT_QUALITY;
    options.source = work->header.storage.jpeg;
    options.swapped_axes = work->changes.swapped_axes;
    options.isa = shop->recipe->isa;
    options.threads = shop->threads;
    return options;
}

bool ip_work_output_metadata(ip_workshop *shop, ip_work *work, ip_shape picture, ip_metadata *metadata) {
    if (!work->is_planned && !ip_work_plan(shop, work))
        return false;
    if (!ip_carry_metadata(shop->recipe, work, picture, &shop->scratch, metadata))
        return false;
    ip_encode_options options = ip_work_encode_options(shop, work);
    work->header.notes |= work->replaces_input ? ip_notes_on_replacing(shop->recipe, work, &options, picture) : 0;
    return true;
}

static bool has_suffix(const ip_work *work, const char *suffix) {
    return work->output_format == IP_FORMAT_PNM && work->output_suffix && strcasecmp(work->output_suffix, suffix) == 0;
}

static void fit_to_suffix(ip_work *work, const ip_image *picture, ip_encode_options *options) {
    bool may_be_bitmap = has_suffix(work, "pbm") || (options->optimize && has_suffix(work, "pnm"));
    options->bitmap = may_be_bitmap && ip_is_black_and_white(picture);
    if ((has_suffix(work, "pbm") && !options->bitmap) || (has_suffix(work, "pgm") && picture->shape.channels > 1))
        work->header.notes |= IP_NOTE_OTHER_KIND_OF_PNM;
}

static bool make_file(ip_workshop *shop, ip_work *work, const ip_image *picture, const ip_encode_options *options) {
    const ip_recipe *recipe = shop->recipe;
    if (ip_wants_coefficients(recipe, work) ? !ip_keep_coefficients(recipe, work, options, &shop->scratch)
                                            : !ip_keep_coded_pixels(recipe, work, options, &shop->scratch))
        return false;
    if (ip_encoded_size(&work->output))
        return true;
    ip_metadata metadata;
    return ip_work_output_metadata(shop, work, picture->shape, &metadata) &&
           ip_encode(picture, &metadata, options, &shop->scratch, &work->output, &work->error);
}

static bool add_page_axis(ip_workshop *shop, ip_work *work, ip_shape shape) {
    if (work->output_format != IP_FORMAT_NPY || !work->page.number)
        return true;
    uint8_t *header = ip_arena_take(&shop->scratch, IP_NPY_HEADER_SIZE);
    if (!header)
        return ip_fail_memory(&work->error);
    ip_npy_write_stack_header(shape, 1, header);
    work->output.head.data = header;
    return true;
}

bool ip_work_encode(ip_workshop *shop, ip_work *work, const ip_image *result) {
    if (work->output_format == IP_FORMAT_NONE)
        return true;
    ip_image picture = *result;
    picture.shape = ip_work_picture_shape(work, result->shape);
    ip_encode_options options = ip_work_encode_options(shop, work);
    fit_to_suffix(work, &picture, &options);
    double start = ip_now();
    bool encoded = make_file(shop, work, &picture, &options) &&
                   ip_keep_smallest(shop->recipe, work, &options, &shop->scratch) &&
                   add_page_axis(shop, work, picture.shape);
    ip_timings_add(&shop->timings, "encode", false, ip_now() - start);
    work->ran.encode = IP_RAN_ON_CPU;
    return encoded;
}
