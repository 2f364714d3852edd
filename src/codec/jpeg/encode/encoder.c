#include "codec/jpeg/encode/encoder.h"

#include "codec/jpeg/encode/state.h"
#include "codec/jpeg/head.h"
#include "codec/jpeg/segments.h"
#include "codec/jpeg/zigzag.h"

typedef struct routines {
    ip_jpeg_row_step *make_samples, *write_mcus;
} routines;

static const routines ROUTINES[IP_ISA_COUNT] = {
    [IP_ISA_BASELINE] = {NULL},
#ifdef __x86_64__
    [IP_ISA_V3] = {ip_jpeg_make_samples_v3, ip_jpeg_write_mcus_v3},
    [IP_ISA_V4] = {ip_jpeg_make_samples_v4, ip_jpeg_write_mcus_v4},
#endif
};

bool ip_jpeg_encoder_takes(ip_shape shape, const ip_encode_options *options) {
    return ROUTINES[options->isa].make_samples && !options->progressive &&
           ip_max(shape.width, shape.height) <= IP_JPEG_MAX_SIDE;
}

// The DCT gives eight times the coefficients. Those stay below 2^14, where a reciprocal of 16 bits is exact.
static void set_divisors(bool chroma, int quality, ip_jpeg_divisors *divisors) {
    uint8_t steps[IP_JPEG_BLOCK_AREA];
    ip_jpeg_quantisers(chroma, quality, steps);
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        uint32_t divisor = 8U * steps[k];
        int shift = 31 - __builtin_clz(divisor - 1), place = IP_JPEG_ZIGZAG[k];
        divisors->half[place] = (uint16_t)(divisor / 2);
        divisors->reciprocal[place] = (uint16_t)(((1U << (16 + shift)) + divisor - 1) / divisor);
        divisors->scale[place] = (uint16_t)(1 << (16 - shift));
    }
}

static void set_codes(ip_bytes definition, ip_jpeg_code *codes) {
    const uint8_t *counts = definition.data, *symbol = counts + IP_JPEG_LONGEST_CODE;
    for (int length = 1, code = 0; length <= IP_JPEG_LONGEST_CODE; length++, code *= 2)
        for (int i = 0; i < counts[length - 1]; i++, symbol++, code++) {
            int size = *symbol % 16;
            ip_jpeg_code *pair = &codes[*symbol / 16 * IP_JPEG_VALUE_CLASSES + 2 * size];
            pair[0] = (ip_jpeg_code){code << size, (uint32_t)(length + size)};
            pair[1] = (ip_jpeg_code){((code + 1) << size) - 1, (uint32_t)(length + size)};
        }
}

static void set_tables(ip_jpeg_encoder *encoder, int quality) {
    for (int chroma = 0; chroma < 2; chroma++) {
        set_divisors(chroma, quality, &encoder->tables[chroma].divisors);
        set_codes(ip_jpeg_standard_huffman(chroma, false), encoder->tables[chroma].dc);
        set_codes(ip_jpeg_standard_huffman(chroma, true), encoder->tables[chroma].ac);
    }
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

bool ip_jpeg_encode_scan(const ip_image *image, const ip_encode_options *options, ip_arena *arena, ip_bytes *scan) {
    enum { LOWEST_USUAL_RATIO = 4 };
    ip_shape shape = image->shape;
    ip_jpeg_encoder encoder = {.image = *image,
                               .across = ip_jpeg_luma_columns(shape, options->subsampling),
                               .down = ip_jpeg_luma_rows(shape, options->subsampling)};
    encoder.mcus_across = (shape.width - 1) / (encoder.across * IP_JPEG_BLOCK_SIDE) + 1;
    int row_blocks = encoder.mcus_across * (encoder.across * encoder.down + shape.channels - 1);
    uint8_t *row_bytes = ip_arena_take(arena, (size_t)(row_blocks + 1) * IP_JPEG_MOST_BLOCK_BYTES);
    output stuffed = {.capacity = ip_image_bytes(shape) / LOWEST_USUAL_RATIO};
    stuffed.data = ip_arena_take(arena, stuffed.capacity);
    if (!row_bytes || !stuffed.data || !take_planes(&encoder, arena))
        return false;
    set_tables(&encoder, options->quality);

    ip_jpeg_bit_writer *writer = &encoder.writer;
    for (int row = 0, last = (shape.height - 1) / (encoder.down * IP_JPEG_BLOCK_SIDE); row <= last; row++) {
        writer->next = row_bytes;
        ROUTINES[options->isa].make_samples(&encoder, row);
        ROUTINES[options->isa].write_mcus(&encoder, row);
        if (row == last && writer->count > 0)
            *writer->next++ |= 0xff >> writer->count;
        if (!append_stuffed(&stuffed, row_bytes, writer->next, arena))
            return false;
    }
    *scan = (ip_bytes){stuffed.data, stuffed.size};
    return true;
}
