#include "codec/tiff/strips.h"

#include "codec/metadata/tiff_tags.h"
#include "codec/samples.h"
#include "codec/tiff/fax.h"
#include "codec/tiff/survey.h"

#include <libdeflate.h>

enum { STRIP_BYTES = 256 << 10, QUICK_LEVEL = 3, TRIAL_LEVEL = 7, FINAL_LEVEL = 10, COLOR_MAP_ENTRY = 6 };

static void subtract_left_pixels(const uint8_t *row, size_t row_bytes, size_t channels, uint8_t *restrict target) {
    memcpy(target, row, channels);
    for (size_t i = channels; i < row_bytes; i++)
        target[i] = (uint8_t)(row[i] - row[i - channels]);
}

static void subtract_left_wide(const uint16_t *row, size_t count, size_t channels, uint16_t *restrict target) {
    memcpy(target, row, channels * sizeof *row);
    for (size_t i = channels; i < count; i++)
        target[i] = (uint16_t)(row[i] - row[i - channels]);
}

// `target` has room for two rows.
static void store_row(const ip_tiff_strips *coding, const ip_image *image, int y, uint8_t *target) {
    size_t row_bytes = ip_form_row_bytes(&coding->form, image->shape.width), channels = (size_t)coding->form.channels;
    bool is_wide = coding->form.bits == 16;
    ip_form_store_row(&coding->form, image, y, coding->holds_differences ? target + row_bytes : target);
    if (coding->holds_differences && is_wide)
        subtract_left_wide((uint16_t *)(target + row_bytes), row_bytes / 2, channels, (uint16_t *)target);
    else if (coding->holds_differences)
        subtract_left_pixels(target + row_bytes, row_bytes, channels, target);
    if (is_wide && coding->big_endian)
        ip_swap_samples(target, row_bytes, target);
}

// Measurements are mostly noise in their low bits, so Deflate would cost far more time than it saves room.
static bool store_strips(const ip_image *image, ip_arena *arena, ip_tiff_strips *output, ip_error *error) {
    int height = image->shape.height;
    size_t row_bytes = (size_t)ip_row_bytes(image->shape);
    output->compression = IP_TIFF_UNCOMPRESSED;
    output->rows = ip_clamp((int)(STRIP_BYTES / row_bytes), 1, height);
    output->count = (int)ip_divide_up((size_t)height, (size_t)output->rows);
    output->sizes = ip_arena_take(arena, (size_t)output->count * sizeof *output->sizes);
    if (!output->sizes)
        return ip_fail_memory(error);
    for (int strip = 0; strip < output->count; strip++)
        output->sizes[strip] = (uint32_t)(row_bytes * (size_t)ip_min(output->rows, height - strip * output->rows));
    return output->big_endian ? ip_pack_big_endian(image, arena, &output->data, error)
                              : ip_pack_rows(image, arena, &output->data, error);
}

// By `form` and `holds_differences`.
static bool deflate_strips(const ip_image *image, int level, ip_arena *arena, ip_tiff_strips *output) {
    int height = image->shape.height;
    size_t row_bytes = ip_form_row_bytes(&output->form, image->shape.width);
    output->compression = IP_TIFF_DEFLATE;
    output->rows = ip_clamp((int)(STRIP_BYTES / row_bytes), 1, height);
    output->count = (int)ip_divide_up((size_t)height, (size_t)output->rows);
    size_t bound = libdeflate_zlib_compress_bound(NULL, row_bytes * (size_t)output->rows);
    uint8_t *samples = ip_arena_take(arena, row_bytes * ((size_t)output->rows + 1));
    uint8_t *data = ip_arena_take(arena, bound * (size_t)output->count);
    output->sizes = ip_arena_take(arena, (size_t)output->count * sizeof *output->sizes);
    struct libdeflate_compressor *compressor =
        samples && data && output->sizes ? libdeflate_alloc_compressor(level) : NULL;
    if (!compressor)
        return false;
    output->data = (ip_bytes){data, 0};
    for (int strip = 0; strip < output->count; strip++) {
        int first = strip * output->rows, end = ip_min(first + output->rows, height);
        uint8_t *at = samples;
        for (int y = first; y < end; y++, at += row_bytes)
            store_row(output, image, y, at);
        size_t size =
            libdeflate_zlib_compress(compressor, samples, (size_t)(at - samples), data + output->data.size, bound);
        output->sizes[strip] = (uint32_t)size;
        output->data.size += size;
    }
    libdeflate_free_compressor(compressor);
    return true;
}

static bool code_as_fax(const ip_image *image, ip_arena *arena, ip_tiff_strips *output, ip_error *error) {
    output->sizes = ip_arena_take(arena, sizeof *output->sizes);
    if (!output->sizes)
        return ip_fail_memory(error);
    if (!ip_code_group_4(image, &output->form, arena, &output->data, error))
        return false;
    output->compression = IP_TIFF_GROUP_4;
    output->rows = image->shape.height;
    output->count = 1;
    *output->sizes = (uint32_t)output->data.size;
    return true;
}

// Many readers know no samples of 2 bits, and differences need whole bytes.
static bool try_form(const ip_image *image, ip_form form, ip_tiff_strips *best, size_t *least) {
    form.bits = form.bits == 2 ? 4 : form.bits;
    for (int differences = 0; differences <= (form.bits >= 8); differences++) {
        ip_arena scratch = {0};
        ip_tiff_strips tried = {.form = form, .holds_differences = differences, .big_endian = best->big_endian};
        bool deflated = deflate_strips(image, TRIAL_LEVEL, &scratch, &tried);
        ip_arena_free(&scratch);
        if (!deflated)
            return false;
        size_t size = tried.data.size + (form.palette ? (size_t)COLOR_MAP_ENTRY << form.bits : 0);
        if (size < *least) {
            *least = size;
            *best = (ip_tiff_strips){.form = form, .holds_differences = differences, .big_endian = best->big_endian};
        }
    }
    return true;
}

bool ip_tiff_compress(const ip_image *image, const ip_metadata *metadata, bool optimize, bool big_endian,
                      ip_arena *arena, ip_tiff_strips *strips, ip_error *error) {
    *strips = (ip_tiff_strips){.form = ip_plain_form(image->shape, metadata->palette),
                               .holds_differences = image->shape.sample == IP_U8,
                               .big_endian = big_endian};
    if (!optimize && image->shape.sample == IP_U16)
        return store_strips(image, arena, strips, error);
    if (!optimize)
        return deflate_strips(image, QUICK_LEVEL, arena, strips) || ip_fail_memory(error);

    // Programs for maps and measurements go by the stored numbers, as do tags such as one for missing data.
    ip_forms forms = {.direct = strips->form};
    ip_form_rules rules = {.profile_channels = metadata->icc.size ? ip_color_channels(image->shape.channels) : 0};
    if (!metadata->has_placement && !metadata->is_slice && !metadata->palette &&
        !ip_find_forms(image, &rules, arena, &forms, error))
        return false;
    if (forms.direct.bits == 1) {
        *strips = (ip_tiff_strips){.form = forms.direct};
        return code_as_fax(image, arena, strips, error);
    }
    size_t least = SIZE_MAX;
    bool may_be_indexed = forms.indexed.palette && forms.direct.channels > 1;
    return (try_form(image, forms.direct, strips, &least) &&
            (!may_be_indexed || try_form(image, forms.indexed, strips, &least)) &&
            deflate_strips(image, FINAL_LEVEL, arena, strips)) ||
           ip_fail_memory(error);
}

bool ip_tiff_tag_is_layout(uint32_t tag) {
    static const uint16_t RANGES[][2] = {
        {256, 259},     // size, bits and compression
        {262, 262},     // the meaning of samples
        {266, 266},     // the order of bits
        {277, 278},     // samples a pixel, and rows a strip
        {284, 284},     // planes
        {292, 293},     // options of fax
        {317, 317},     // predictor
        {320, 320},     // palette
        {322, 323},     // the size of tiles
        {332, 332},     // inks
        {338, 339},     // alpha, and the kind of number
        {347, 347},     // JPEG's tables
        {529, 532},     // YCbCr
        {32995, 32998}, // SGI's kinds of sample and depth
        {50674, 50674}, // LERC's parameters
    };
    for (size_t i = 0; i < IP_COUNT_OF(RANGES); i++)
        if (tag >= RANGES[i][0] && tag <= RANGES[i][1])
            return true;
    return false;
}

static bool has_movable_layout(const ip_directory *page) {
    enum { OLD_JPEG = 6 }; // whose tags point into the file
    uint32_t compression = 0;
    ip_entry entry;
    for (int index = 0; index < page->count; index++) {
        bool is_sound = ip_directory_entry(page, index, &entry);
        if (ip_tiff_tag_is_layout(entry.tag) && (!is_sound || !ip_tiff_has_plain_values(&entry)))
            return false;
    }
    return !ip_directory_integer(page, IP_TAG_COMPRESSION, &compression) || compression != OLD_JPEG;
}

static bool find_numbers(const ip_directory *page, uint32_t tag, ip_entry *entry) {
    return ip_directory_find(page, tag, entry) && ip_entry_is_integers(entry);
}

bool ip_tiff_take_strips(ip_bytes file, ip_tiff_page place, ip_arena *arena, ip_tiff_strips *strips, ip_error *error) {
    *strips = (ip_tiff_strips){0};
    const ip_directory *page = &strips->source;
    ip_entry offsets, sizes;
    if (!ip_directory_of_page(file, place.directory_at, &strips->source) || !has_movable_layout(page))
        return true;
    strips->are_tiles = find_numbers(page, IP_TAG_TILE_OFFSETS, &offsets);
    if ((!strips->are_tiles && !find_numbers(page, IP_TAG_STRIP_OFFSETS, &offsets)) ||
        !find_numbers(page, strips->are_tiles ? IP_TAG_TILE_SIZES : IP_TAG_STRIP_SIZES, &sizes) ||
        sizes.count != offsets.count || sizes.count > INT32_MAX)
        return true;
    ip_tiff_pixels pixels = ip_tiff_measure_pixels(page, &(int64_t){0});
    if (pixels.size > ip_min_size(file.size, UINT32_MAX))
        return true;
    file = ip_bytes_from(file, place.shift);
    uint8_t *data = ip_arena_take(arena, pixels.size);
    strips->sizes = ip_arena_take(arena, sizes.count * sizeof *strips->sizes);
    if (!data || !strips->sizes)
        return ip_fail_memory(error);
    strips->data = (ip_bytes){data, 0};
    for (size_t i = 0; i < sizes.count; i++) {
        uint64_t offset = ip_entry_integer(page, &offsets, i), size = ip_entry_integer(page, &sizes, i);
        if (!size || !ip_bytes_hold(file, offset, size) || strips->data.size + size > pixels.size)
            return true;
        memcpy(data + strips->data.size, file.data + offset, size);
        strips->sizes[i] = (uint32_t)size;
        strips->data.size += size;
    }
    strips->count = (int)sizes.count;
    strips->has_short_sizes = sizes.type == IP_TIFF_SHORT;
    return true;
}
