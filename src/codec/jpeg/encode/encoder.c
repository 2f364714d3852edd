#include "codec/jpeg/encode/encoder.h"

#include "codec/jpeg/encode/codes.h"
#include "codec/jpeg/perceptual/model.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/zigzag.h"

typedef struct routines {
    ip_jpeg_row_step *make_samples, *write_mcus;
    ip_jpeg_token_step *write_tokens;
} routines;

static const routines ROUTINES[IP_ISA_COUNT] = {
    [IP_ISA_BASELINE] = {NULL},
#ifdef IP_WITH_AVX
    [IP_ISA_V3] = {ip_jpeg_make_samples_v3, ip_jpeg_write_mcus_v3, ip_jpeg_write_tokens_v3},
    [IP_ISA_V4] = {ip_jpeg_make_samples_v4, ip_jpeg_write_mcus_v4, ip_jpeg_write_tokens_v4},
#endif
};

bool ip_jpeg_encoder_takes(ip_shape shape, const ip_encode_options *options, const ip_jpeg_coding *coding) {
    return ROUTINES[options->isa].make_samples && !options->progressive && ip_jpeg_coding_is_common(coding) &&
           ip_max(shape.width, shape.height) <= IP_JPEG_MAX_SIDE;
}

// The DCT gives eight times the coefficients. Those stay below 2^14, where a reciprocal of 16 bits is exact.
static void set_divisors(const uint16_t *steps, ip_jpeg_divisors *divisors) {
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        uint32_t divisor = 8U * steps[k];
        int shift = 31 - __builtin_clz(divisor - 1), place = IP_JPEG_ZIGZAG[k];
        divisors->half[place] = (uint16_t)(divisor / 2);
        divisors->reciprocal[place] = (uint16_t)(((1U << (16 + shift)) + divisor - 1) / divisor);
        divisors->scale[place] = (uint16_t)(1 << (16 - shift));
    }
}

static void set_classes(ip_jpeg_encoder *encoder) {
    uint8_t *zero = encoder->classes + sizeof encoder->classes / 2;
    for (int size = 1; size <= IP_JPEG_LARGEST_SIZE; size++) {
        size_t count = (size_t)1 << (size - 1);
        memset(zero + count, 2 * size, count);
        memset(zero + 1 - 2 * count, 2 * size + 1, count);
    }
}

typedef struct output {
    uint8_t *data;
    size_t size, capacity;
} output;

// With a zero after each 0xFF.
static bool append_stuffed(output *scan, const uint8_t *bytes, const uint8_t *end, ip_arena *arena) {
    size_t most = scan->size + 2 * (size_t)(end - bytes);
    if (most > scan->capacity) {
        uint8_t *larger = ip_arena_take(arena, 2 * most);
        if (!larger)
            return false;
        *scan = (output){memcpy(larger, scan->data, scan->size), scan->size, 2 * most};
    }
    while (bytes < end) {
        const uint8_t *found = memchr(bytes, 0xff, (size_t)(end - bytes));
        size_t count = (size_t)((found ? found + 1 : end) - bytes);
        memcpy(scan->data + scan->size, bytes, count);
        bytes += count;
        scan->size += count;
        if (found)
            scan->data[scan->size++] = 0;
    }
    return true;
}

static bool take_planes(ip_jpeg_encoder *encoder, ip_arena *arena) {
    // An odd number of cache lines keeps a block's rows in different cache sets.
    encoder->stride = ip_round_up((size_t)encoder->image.shape.width, IP_ALIGNMENT) | IP_ALIGNMENT;
    for (int i = 0; i < encoder->image.shape.channels; i++) {
        encoder->planes[i] = ip_arena_take(arena, encoder->stride * (size_t)encoder->down * IP_JPEG_BLOCK_SIDE);
        if (!encoder->planes[i])
            return false;
    }
    return true;
}

typedef struct token_row {
    const ip_jpeg_token *tokens;
    size_t count;
} token_row;

// The first of two passes. A photograph's tokens take a fraction of the memory of its coefficients.
static token_row *collect_tokens(ip_jpeg_encoder *encoder, const routines *steps, int rows, size_t row_blocks,
                                 uint64_t *counts, ip_arena *arena) {
    ip_jpeg_token *room = ip_arena_take(arena, row_blocks * IP_JPEG_BLOCK_AREA * sizeof *room);
    token_row *collected = ip_arena_take(arena, (size_t)rows * sizeof *collected);
    if (!room || !collected)
        return NULL;
    for (int row = 0; row < rows; row++) {
        encoder->tokens = room;
        steps->make_samples(encoder, row);
        steps->write_mcus(encoder, row);
        size_t count = (size_t)(encoder->tokens - room);
        for (size_t i = 0; i < count; i++)
            counts[room[i].code]++;
        collected[row] = (token_row){ip_arena_copy(arena, room, count * sizeof *room), count};
        if (!collected[row].tokens)
            return NULL;
    }
    return collected;
}

bool ip_jpeg_encode_scan(const ip_image *image, ip_isa isa, const ip_jpeg_coding *coding, ip_jpeg_fitted_codes *fitted,
                         ip_arena *arena, ip_bytes *scan) {
    enum { LOWEST_USUAL_RATIO = 4 };
    const routines *steps = &ROUTINES[isa];
    ip_shape shape = image->shape;
    ip_jpeg_encoder encoder = {.image = *image, .across = coding->across, .down = coding->down};
    encoder.mcus_across = (shape.width - 1) / (encoder.across * IP_JPEG_BLOCK_SIDE) + 1;
    int rows = (shape.height - 1) / (encoder.down * IP_JPEG_BLOCK_SIDE) + 1;
    size_t row_blocks = (size_t)encoder.mcus_across * (size_t)(encoder.across * encoder.down + shape.channels - 1);
    uint8_t *row_bytes = ip_arena_take(arena, (row_blocks + 1) * IP_JPEG_MOST_BLOCK_BYTES);
    output stuffed = {.capacity = ip_image_bytes(shape) / LOWEST_USUAL_RATIO};
    stuffed.data = ip_arena_take(arena, stuffed.capacity);
    if (!row_bytes || !stuffed.data || !take_planes(&encoder, arena))
        return false;
    ip_jpeg_zones zones[IP_JPEG_MAX_COMPONENTS];
    encoder.zones = coding->perceptual_scale ? zones : NULL;
    for (int i = 0; i < shape.channels; i++)
        if (encoder.zones)
            ip_jpeg_set_zones(coding, i, &zones[i]);
        else
            set_divisors(coding->steps[i], &encoder.divisors[i]);
    set_classes(&encoder);

    const token_row *collected = NULL;
    if (fitted) {
        uint64_t counts[IP_COUNT_OF(encoder.codes)] = {0};
        collected = collect_tokens(&encoder, steps, rows, row_blocks, counts, arena);
        if (!collected)
            return false;
        ip_jpeg_fit_codes(counts, fitted);
    }
    ip_jpeg_set_codes(fitted, encoder.codes);

    ip_jpeg_bit_writer *writer = &encoder.writer;
    for (int row = 0; row < rows; row++) {
        writer->next = row_bytes;
        if (collected) {
            steps->write_tokens(&encoder, collected[row].tokens, collected[row].count);
        } else {
            steps->make_samples(&encoder, row);
            steps->write_mcus(&encoder, row);
        }
        if (row == rows - 1 && writer->count > 0)
            *writer->next++ |= 0xff >> writer->count;
        if (!append_stuffed(&stuffed, row_bytes, writer->next, arena))
            return false;
    }
    *scan = (ip_bytes){stuffed.data, stuffed.size};
    return true;
}
