#include "parity/jpeg_files.h"

#include "codec/jpeg/script.h"
#include "parity/jpeg_scripts.h"
#include "support/test.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

// Across and down, for luma and for chroma.
static const int FACTORS[][4] = {
    [SAMPLING_GRAY] = {1, 1, 1, 1},     [SAMPLING_444] = {1, 1, 1, 1},      [SAMPLING_422] = {2, 1, 1, 1},
    [SAMPLING_420] = {2, 2, 1, 1},      [SAMPLING_440] = {1, 2, 1, 1},      [SAMPLING_RGB] = {1, 1, 1, 1},
    [SAMPLING_GRAY_2X2] = {2, 2, 1, 1}, [SAMPLING_TALL_444] = {1, 2, 1, 2}, [SAMPLING_TALL_422] = {2, 2, 1, 2},
    [SAMPLING_411] = {4, 1, 1, 1},      [SAMPLING_410] = {4, 2, 1, 1},
};

jpeg_recipe random_jpeg_recipe(test_random *random, int longest_side) {
    jpeg_recipe recipe = {0};
    recipe.width = random_between(random, 1, longest_side);
    recipe.height = random_between(random, 1, longest_side);
    recipe.content = (test_content)random_between(random, 0, CONTENT_COUNT - 1);
    recipe.sampling = (jpeg_sampling)random_between(random, 0, SAMPLING_COUNT - 1);
    recipe.quality = ip_clamp(random_between(random, -10, 115), 1, 100);
    if (random_between(random, 0, 2) == 0)
        recipe.restart_interval = random_between(random, 1, 1 << random_between(random, 0, 8));
    recipe.codes = (jpeg_codes)ip_max(random_between(random, -2, CODES_BY_COMPONENT), CODES_BY_KIND);
    recipe.optimised = random_between(random, 0, 1);
    recipe.wide_quantisers = random_between(random, 0, 1);
    recipe.long_codes = random_between(random, 0, 3) == 0;
    return recipe;
}

jpeg_recipe random_script_recipe(test_random *random, int longest_side) {
    jpeg_recipe recipe = random_jpeg_recipe(random, longest_side);
    recipe.script = (jpeg_script)random_between(random, SCRIPT_LIBJPEG, SCRIPT_COUNT);
    recipe.script = recipe.script == SCRIPT_COUNT ? SCRIPT_RANDOM : recipe.script;
    if (recipe.script == SCRIPT_SEQUENTIAL) { // the GPU leaves longer ones to the CPU
        recipe.width = 1 + recipe.width % 48;
        recipe.height = 1 + recipe.height % 32;
    }
    recipe.script_seed = (uint32_t)random_next(random);
    return recipe;
}

static void lengthen_codes(JHUFF_TBL *table) {
    int symbols = 0;
    for (int length = 1; length <= 16; length++)
        symbols += table->bits[length];
    memset(table->bits, 0, sizeof table->bits);
    for (int i = 0; i < symbols; i++)
        table->bits[11 + i % 6]++;
}

static void apply_recipe(struct jpeg_compress_struct *codec, const jpeg_recipe *recipe) {
    jpeg_set_defaults(codec);
    if (recipe->sampling == SAMPLING_RGB)
        jpeg_set_colorspace(codec, JCS_RGB);
    jpeg_set_quality(codec, recipe->quality, !recipe->wide_quantisers);
    codec->restart_interval = (unsigned)recipe->restart_interval;
    codec->optimize_coding = recipe->optimised || recipe->codes == CODES_BY_COMPONENT;
    for (int i = 0; i < codec->num_components; i++) {
        jpeg_component_info *component = &codec->comp_info[i];
        component->h_samp_factor = FACTORS[recipe->sampling][i ? 2 : 0];
        component->v_samp_factor = FACTORS[recipe->sampling][i ? 3 : 1];
        if (recipe->codes != CODES_BY_KIND)
            component->dc_tbl_no = component->ac_tbl_no = recipe->codes == CODES_SHARED ? 0 : i;
    }
    for (int slot = 0; slot < 2 && recipe->long_codes; slot++) {
        lengthen_codes(codec->dc_huff_tbl_ptrs[slot]);
        lengthen_codes(codec->ac_huff_tbl_ptrs[slot]);
    }
    apply_script(codec, recipe);
}

static void ignore_message(j_common_ptr codec, int level) {
    (void)codec, (void)level;
}

ip_bytes compress_jpeg(const ip_image *image, const jpeg_recipe *recipe, ip_arena *arena) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    errors.emit_message = ignore_message;
    jpeg_create_compress(&codec);
    unsigned char *data = NULL;
    unsigned long size = 0;
    jpeg_mem_dest(&codec, &data, &size);
    codec.image_width = (JDIMENSION)image->shape.width;
    codec.image_height = (JDIMENSION)image->shape.height;
    codec.input_components = image->shape.channels;
    codec.in_color_space = image->shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    apply_recipe(&codec, recipe);
    jpeg_start_compress(&codec, TRUE);
    for (int y = 0; y < image->shape.height; y++)
        jpeg_write_scanlines(&codec, &(JSAMPROW){ip_row(image, y)}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    ip_bytes file = {ip_arena_copy(arena, data, size), size};
    free(data);
    return file;
}

ip_bytes make_jpeg(test_random *random, const jpeg_recipe *recipe, ip_arena *arena) {
    bool gray = recipe->sampling == SAMPLING_GRAY || recipe->sampling == SAMPLING_GRAY_2X2;
    ip_image image = random_image(random, recipe->width, recipe->height, gray ? 1 : 3, recipe->content, arena);
    return compress_jpeg(&image, recipe, arena);
}

static void give_up(j_common_ptr codec) {
    longjmp(*(jmp_buf *)codec->client_data, 1);
}

static void give_up_on_warning(j_common_ptr codec, int level) {
    int code = codec->err->msg_code;
    bool before_scan = ((j_decompress_ptr)codec)->input_scan_number == 0;
    bool about_headers = code == JWRN_NOT_SEQUENTIAL || code == JWRN_ADOBE_XFORM || before_scan;
    if (level < 0 && !about_headers)
        give_up(codec);
}

static bool read_pixels(struct jpeg_decompress_struct *codec, ip_bytes file, ip_arena *arena, ip_image *image) {
    if (setjmp(*(jmp_buf *)codec->client_data))
        return false;
    jpeg_mem_src(codec, file.data, file.size);
    jpeg_read_header(codec, TRUE);
    jpeg_start_decompress(codec);
    ip_shape shape = {(int)codec->output_width, (int)codec->output_height, codec->output_components, IP_U8,
                      IP_INTERLEAVED};
    *image = ip_image_at(ip_arena_take(arena, ip_image_bytes(shape)), shape);
    while (codec->output_scanline < codec->output_height)
        jpeg_read_scanlines(codec, &(JSAMPROW){ip_row(image, (int)codec->output_scanline)}, 1);
    return jpeg_finish_decompress(codec);
}

bool decompress_jpeg(ip_bytes file, ip_arena *arena, ip_image *image) {
    struct jpeg_error_mgr errors;
    jmp_buf escape;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors), .client_data = &escape};
    errors.error_exit = give_up;
    errors.emit_message = give_up_on_warning;
    jpeg_create_decompress(&codec);
    bool decoded = read_pixels(&codec, file, arena, image);
    jpeg_destroy_decompress(&codec);
    return decoded;
}

ip_jpeg_frame frame_of(ip_bytes file) {
    ip_jpeg_frame frame;
    ip_jpeg_script script;
    assert_true(ip_jpeg_parse_frame(file, &frame) || ip_jpeg_parse_script(file, &frame, &script));
    return frame;
}

ip_bytes splice_bytes(ip_bytes file, size_t offset, size_t removed, ip_bytes inserted, ip_arena *arena) {
    size_t size = file.size - removed + inserted.size;
    uint8_t *data = ip_arena_take(arena, size);
    memcpy(data, file.data, offset);
    if (inserted.size)
        memcpy(data + offset, inserted.data, inserted.size);
    memcpy(data + offset + inserted.size, file.data + offset + removed, file.size - offset - removed);
    return (ip_bytes){data, size};
}

static ip_bytes mutate_once(test_random *random, ip_bytes file, size_t offset, size_t end, ip_arena *arena) {
    static const uint8_t AFTER_FULL_BYTE[] = {0x00, 0xFF, 0xD0, 0xD1, 0xD7, 0xD8, 0xD9, 0xDA, 0xFE, 0x01};
    uint8_t bytes[8];
    uint64_t noise = random_next(random);
    memcpy(bytes, &noise, sizeof bytes);
    size_t length = ip_min_size((size_t)random_between(random, 1, sizeof bytes), end - offset);
    switch (random_between(random, 0, 11)) {
    case 0:
        return splice_bytes(file, offset, length, (ip_bytes){bytes, length}, arena);
    case 1:
        return splice_bytes(file, offset, length, (ip_bytes){0}, arena);
    case 2:
        return splice_bytes(file, offset, 0, (ip_bytes){bytes, length}, arena);
    case 3:
        bytes[0] = 0xFF;
        bytes[1] = AFTER_FULL_BYTE[bytes[1] % sizeof AFTER_FULL_BYTE];
        return splice_bytes(file, offset, 0, (ip_bytes){bytes, 2}, arena);
    case 4:
        return splice_bytes(file, offset, end - offset, (ip_bytes){0}, arena);
    case 5:
        return splice_bytes(file, offset, 1, (ip_bytes){bytes, 1}, arena);
    default:
        bytes[0] = file.data[offset] ^ (uint8_t)(1 << bytes[0] % 8);
        return splice_bytes(file, offset, 1, (ip_bytes){bytes, 1}, arena);
    }
}

ip_bytes mutate_bytes(test_random *random, ip_bytes file, size_t begin, size_t end, ip_arena *arena) {
    size_t after = file.size - end;
    for (int left = ip_max(random_between(random, -2, 3), 1); left > 0 && begin + after < file.size; left--) {
        end = file.size - after;
        file = mutate_once(random, file, begin + random_next(random) % (end - begin), end, arena);
    }
    return file;
}
