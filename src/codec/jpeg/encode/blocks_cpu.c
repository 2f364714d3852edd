// The samples of a row of MCUs to its bits or tokens, as many MCUs at a time as a vector has lanes.
#include "codec/jpeg/encode/state.h"

#ifdef __AVX2__
#include "codec/jpeg/encode/dct.h"
#include "codec/jpeg/encode/entropy.h"

enum { MOST_MCU_BLOCKS = 6 };

// A chunk has a group for each block of an MCU. The luma groups hold their blocks row by row.
typedef struct chunk {
    group groups[MOST_MCU_BLOCKS];
    int first_mcu, mcus;
    int luma_rows; // that reach into the picture
    uint8_t places[IP_JPEG_BLOCK_AREA];
} chunk;

static void transform_chunk(const ip_jpeg_encoder *encoder, chunk *part) {
    group *next = part->groups;
    for (int i = 0; i < encoder->image.shape.channels; i++) {
        size_t across = i ? 1 : (size_t)encoder->across, down = i ? 1 : (size_t)encoder->down;
        for (size_t y = 0; y < down; y++)
            for (size_t x = 0; x < across; x++) {
                size_t corner = y * encoder->stride + (size_t)part->first_mcu * across + x * LANES;
                const uint8_t *samples = encoder->planes[i] + corner * IP_JPEG_BLOCK_SIDE;
                if (encoder->zones)
                    transform_group_in_zones(samples, encoder->stride, &encoder->zones[i], next++);
                else
                    transform_group(samples, encoder->stride, &encoder->divisors[i], next++);
            }
    }
}

IP_SPECIALISED block block_in(const chunk *part, int group_index, int lane, int *dc) {
    const group *blocks = &part->groups[group_index];
    const int16_t *coefficients = &blocks->coefficients[0][(size_t)lane * IP_JPEG_BLOCK_SIDE];
    uint64_t nonzero = 0;
    for (int quarter = 0; quarter < 4; quarter++)
        nonzero |= (uint64_t)blocks->nonzero[quarter][lane] << 16 * quarter;
    block found = {coefficients, part->places, nonzero & ~(uint64_t)1, coefficients[0] - *dc};
    *dc = coefficients[0];
    return found;
}

// A luma block beyond the picture only fills up its MCU, with the DC of the block before it.
static void write_chunk(ip_jpeg_encoder *encoder, const chunk *part) {
    const uint8_t *classes = encoder->classes + sizeof encoder->classes / 2;
    int across = encoder->across, luma = across * encoder->down, blocks = luma + encoder->image.shape.channels - 1;
    int columns = (encoder->image.shape.width - 1) / IP_JPEG_BLOCK_SIDE + 1 - part->first_mcu * across;
    for (int mcu = 0; mcu < part->mcus; mcu++)
        for (int i = 0; i < blocks; i++) {
            int column = i & (across - 1), x = mcu * across + column;
            block source = {0};
            if (i >= luma)
                source = block_in(part, i, mcu, &encoder->dc[1 + i - luma]);
            else if (x < columns && i < part->luma_rows * across)
                source = block_in(part, i - column + x / LANES, x % LANES, &encoder->dc[0]);
            size_t table = i < luma ? 0 : IP_JPEG_TABLE_CODES;
            if (encoder->tokens)
                encoder->tokens = put_tokens(encoder->tokens, table, classes, &source);
            else
                put_block(&encoder->writer, encoder->codes + table, classes, &source);
        }
}

void IP_VARIANT(ip_jpeg_write_mcus)(ip_jpeg_encoder *encoder, int mcu_row) {
    chunk part;
    part.luma_rows = (encoder->image.shape.height - 1) / IP_JPEG_BLOCK_SIDE + 1 - mcu_row * encoder->down;
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
        part.places[k] = (uint8_t)(IP_JPEG_ZIGZAG[k] / IP_JPEG_BLOCK_SIDE * LANES * IP_JPEG_BLOCK_SIDE +
                                   IP_JPEG_ZIGZAG[k] % IP_JPEG_BLOCK_SIDE);
    for (part.first_mcu = 0; part.first_mcu < encoder->mcus_across; part.first_mcu += LANES) {
        part.mcus = ip_min(LANES, encoder->mcus_across - part.first_mcu);
        transform_chunk(encoder, &part);
        write_chunk(encoder, &part);
    }
}

void IP_VARIANT(ip_jpeg_write_tokens)(ip_jpeg_encoder *encoder, const ip_jpeg_token *tokens, size_t count) {
    ip_jpeg_bit_writer writer = encoder->writer;
    for (size_t i = 0; i < count; i += 2) {
        put_value(&writer, &encoder->codes[tokens[i].code], tokens[i].value);
        if (i + 1 < count)
            put_value(&writer, &encoder->codes[tokens[i + 1].code], tokens[i + 1].value);
        flush(&writer);
    }
    encoder->writer = writer;
}
#endif
