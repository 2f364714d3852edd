// Netpbm's P1 to P6: bitmaps, graymaps and pixmaps, each as text and as bytes.
#include "codec/formats.h"
#include "codec/samples.h"

#include <stdio.h>

enum { LARGEST_MAXIMUM = 65535 };

typedef struct pnm {
    const uint8_t *at, *end;
    bool is_text, is_bitmap;
    int channels;
    uint32_t width, height, maximum;
} pnm;

static bool is_space(uint8_t byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

static void skip_comment(pnm *file) {
    if (file->at < file->end && *file->at == '#')
        while (file->at < file->end && *file->at != '\n' && *file->at != '\r')
            file->at++;
}

static void skip_blanks(pnm *file) {
    for (skip_comment(file); file->at < file->end && is_space(*file->at); skip_comment(file))
        file->at++;
}

// A number too large for 32 bits reads as the largest that fits.
static bool read_number(pnm *file, uint32_t *number) {
    skip_blanks(file);
    const uint8_t *start = file->at;
    uint64_t value = 0;
    for (; file->at < file->end && is_digit(*file->at); file->at++)
        value = ip_min_size(value * 10 + (*file->at - '0'), UINT32_MAX);
    *number = (uint32_t)value;
    return file->at > start;
}

static bool parse_header(ip_bytes bytes, pnm *file, ip_error *error) {
    int kind = bytes.data[1] - '1';
    *file = (pnm){.at = bytes.data + 2,
                  .end = bytes.data + bytes.size,
                  .is_text = kind < 3,
                  .is_bitmap = kind % 3 == 0,
                  .channels = kind % 3 == 2 ? 3 : 1,
                  .maximum = 1};
    bool complete = read_number(file, &file->width) && read_number(file, &file->height) &&
                    (file->is_bitmap || read_number(file, &file->maximum));
    skip_comment(file);
    if (file->at == file->end)
        return ip_fail_truncated(error, "PNM", "inside its header");
    if (!complete || !is_space(*file->at++))
        return ip_fail_damaged(error, "PNM", "its header holds something other than numbers");
    if (file->maximum < 1 || file->maximum > LARGEST_MAXIMUM)
        return ip_fail_damaged(error, "PNM", "its maximum is not from 1 to 65535");
    return true;
}

static size_t binary_row_bytes(const pnm *file) {
    if (file->is_bitmap)
        return ip_divide_up(file->width, 8);
    return (size_t)file->width * (size_t)file->channels * (file->maximum > UINT8_MAX ? 2 : 1);
}

bool ip_pnm_read_header(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                        ip_error *error) {
    (void)arena;
    pnm file;
    if (!parse_header(bytes, &file, error) ||
        !ip_header_set_shape(header, file.width, file.height, file.channels, options, error))
        return false;
    ip_header_set_depth(header, file.maximum, options->keep_depth);
    if (memchr(bytes.data, '#', (size_t)(file.at - bytes.data)))
        ip_add_remark(&header->metadata, bytes.data, file.at);
    if (file.is_text)
        return true;
    size_t rest = (size_t)(file.end - file.at), rows_present = rest / binary_row_bytes(&file);
    bool is_wide = header->shape.sample == IP_U16;
    // What follows the samples is the decoder's to judge.
    if ((is_wide || file.maximum == UINT8_MAX) && rest == ip_dense_bytes(header->shape))
        header->plain_rows = (ip_plain_rows){(size_t)(file.at - bytes.data), is_wide};
    return rows_present >= file.height || ip_fail_truncated_at(error, "PNM", rows_present, file.height);
}

// Without `levels`, rows take the stored values as 16 bits.
static bool read_text_row(pnm *file, const uint8_t *levels, uint8_t *row, int samples) {
    for (int i = 0; i < samples; i++) {
        uint32_t value = 0;
        if (file->is_bitmap) { // its digits need no space between them
            skip_blanks(file);
            if (file->at == file->end || (*file->at != '0' && *file->at != '1'))
                return false;
            value = *file->at++ == '0';
        } else if (!read_number(file, &value)) {
            return false;
        }
        value = (uint32_t)ip_min_size(value, file->maximum);
        if (levels)
            row[i] = levels[value];
        else
            ((uint16_t *)row)[i] = (uint16_t)value;
    }
    return true;
}

static void read_binary_row(pnm *file, const uint8_t *levels, uint8_t *row, int samples) {
    const uint8_t *source = file->at;
    file->at += binary_row_bytes(file);
    if (file->is_bitmap) {
        for (int i = 0; i < samples; i++)
            row[i] = source[i / 8] & (0x80 >> i % 8) ? 0 : UINT8_MAX;
    } else if (!levels) {
        ip_swap_samples(source, 2 * (size_t)samples, row);
    } else if (file->maximum == UINT8_MAX) {
        memcpy(row, source, (size_t)samples);
    } else {
        bool is_wide = file->maximum > UINT8_MAX;
        for (size_t i = 0; i < (size_t)samples; i++)
            row[i] = levels[ip_min_size(is_wide ? ip_get_be16(source + 2 * i) : source[i], file->maximum)];
    }
}

static bool another_image_follows(pnm *file) {
    skip_blanks(file);
    return file->end - file->at > 2 && file->at[0] == 'P' && is_digit(file->at[1]);
}

bool ip_pnm_decode(ip_bytes bytes, const ip_decode_options *options, ip_arena *arena, ip_header *header,
                   ip_image *image, ip_error *error) {
    (void)options;
    pnm file;
    if (!parse_header(bytes, &file, error))
        return false;
    bool is_wide = image->shape.sample == IP_U16;
    uint8_t *levels = is_wide ? NULL : ip_arena_take(arena, file.maximum + 1);
    if (!levels && !is_wide)
        return ip_fail_memory(error);
    for (uint32_t value = 0; levels && value <= file.maximum; value++)
        levels[value] = ip_scale_to_byte(value, file.maximum);

    const uint8_t *samples_start = file.at;
    int samples = image->shape.width * image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        if (!file.is_text)
            read_binary_row(&file, levels, ip_row(image, y), samples);
        else if (!read_text_row(&file, levels, ip_row(image, y), samples))
            return file.at == file.end ? ip_fail_truncated_at(error, "PNM", y, file.height)
                                       : ip_fail_damaged(error, "PNM", "its samples hold something other than numbers");
    }
    ip_bytes rest = {file.at, (size_t)(file.end - file.at)};
    if (another_image_follows(&file))
        header->notes |= IP_NOTE_FIRST_FRAME;
    else
        ip_take_trailer(&header->metadata, rest);
    if (file.is_text && memchr(samples_start, '#', (size_t)(rest.data - samples_start)))
        header->metadata.uncarried = "comments between its samples";
    return true;
}

bool ip_is_black_and_white(const ip_image *image) {
    if (image->shape.sample != IP_U8)
        return false;
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, pixel += channels)
            if ((pixel[0] != 0 && pixel[0] != UINT8_MAX) || pixel[channels / 2] != pixel[0] ||
                pixel[channels - 1] != pixel[0])
                return false;
    }
    return true;
}

static bool pack_bits(const ip_image *image, ip_arena *arena, ip_bytes *packed, ip_error *error) {
    ip_shape shape = image->shape;
    size_t row_bytes = ip_divide_up((size_t)shape.width, 8), size = row_bytes * (size_t)shape.height;
    uint8_t *bits = ip_arena_take_zeroed(arena, size);
    if (!bits)
        return ip_fail_memory(error);
    *packed = (ip_bytes){bits, size};
    for (int y = 0; y < shape.height; y++, bits += row_bytes) {
        const uint8_t *row = ip_row(image, y);
        for (int x = 0; x < shape.width; x++)
            bits[x / 8] |= (uint8_t)(~row[x * shape.channels] & 0x80 >> x % 8);
    }
    return true;
}

// Each comment of an input's header gets a line, and there it had a line's end too.
static uint8_t *put_comments(uint8_t *at, ip_bytes header) {
    for (pnm file = {.at = header.data, .end = header.data + header.size}; file.at < file.end; file.at++) {
        const uint8_t *start = file.at;
        skip_comment(&file);
        if (file.at > start)
            at = ip_put_bytes(ip_put_bytes(at, (ip_bytes){start, (size_t)(file.at - start)}), IP_LITERAL("\n"));
    }
    return at;
}

bool ip_pnm_encode(const ip_image *image, const ip_metadata *metadata, const ip_encode_options *options,
                   ip_arena *arena, ip_encoded *file, ip_error *error) {
    enum { NUMBERS_ROOM = 32, KIND_SIZE = 3 };
    ip_bytes remarks = metadata->remarks_format == IP_FORMAT_PNM ? metadata->remarks : (ip_bytes){0};
    uint8_t *start = ip_arena_take(arena, KIND_SIZE + remarks.size + NUMBERS_ROOM);
    if (!start)
        return ip_fail_memory(error);
    ip_shape shape = image->shape;
    uint8_t *at = ip_put_bytes(start, ip_bytes_of(options->bitmap ? "P4\n" : shape.channels == 1 ? "P5\n" : "P6\n"));
    at = remarks.size ? put_comments(at, remarks) : at;
    bool is_wide = shape.sample == IP_U16;
    at += snprintf((char *)at, NUMBERS_ROOM, "%d %d\n%s", shape.width, shape.height,
                   options->bitmap ? ""
                   : is_wide       ? "65535\n"
                                   : "255\n");
    file->head = (ip_bytes){start, (size_t)(at - start)};
    return options->bitmap ? pack_bits(image, arena, &file->body, error)
           : is_wide       ? ip_pack_big_endian(image, arena, &file->body, error)
                           : ip_pack_rows(image, arena, &file->body, error);
}
