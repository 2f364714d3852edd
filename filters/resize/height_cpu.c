// The pass along the columns: every sample of a row has the same weights, and rows are interleaved to fill words.
#include "resize/sums.h"

// What is summed of a row. Beside the samples, the alpha rule needs each colour times its alpha, as two bytes. Where an
// odd byte is alpha itself, it is multiplied by 1.
typedef enum summand { SAMPLES, EVEN_PRODUCTS, ODD_PRODUCTS } summand;

// A vector of each source row under a target row.
typedef struct column {
    const uint8_t *source;
    size_t stride;
    const ip_word_weights *weights;
    int count;
} column;

IP_SPECIALISED ip_vector summands_of(ip_vector row, summand kind, int channels) {
    if (kind == SAMPLES)
        return row;
    ip_half_vector even = (ip_half_vector)row & 255, odd = (ip_half_vector)row >> 8;
    if (channels == 2)
        return kind == EVEN_PRODUCTS ? (ip_vector)(even * odd) : (ip_vector)odd;
    ip_unsigned_vector alpha = (ip_unsigned_vector)row >> 24;
    if (kind == EVEN_PRODUCTS)
        return (ip_vector)(even * (ip_half_vector)(alpha | alpha << 16));
    return (ip_vector)(odd * (ip_half_vector)(alpha | 1 << 16));
}

// Adds the first `count` rows, at most IP_WORD_TAPS. `changes` gets the bits in which they differ from `first_row`.
IP_SPECIALISED void add_rows(ip_sums *sums, column taps, int count, summand kind, int channels, ip_vector first_row,
                             ip_vector *changes) {
    ip_vector rows[IP_GROUP_TAPS];
    for (int i = 0; i < IP_WORD_TAPS; i++) {
        rows[i] = i < count ? ip_load(taps.source + i * taps.stride) : first_row;
        *changes |= rows[i] ^ first_row;
        rows[i] = summands_of(rows[i], kind, channels);
    }
    for (int i = 0; i < 4; i++) {
        ip_vector upper = ip_zip(rows[0], rows[1], 1, i / 2);
        if (IP_WORD_TAPS == 2)
            ip_add_taps(&sums[i], ip_zip(upper, ip_splat(0), 1, i % 2), taps.weights);
        else
            ip_add_taps(&sums[i], ip_zip(upper, ip_zip(rows[2], rows[3], 1, i / 2), 2, i % 2), taps.weights);
    }
}

// `sums[i]` is for the bytes of each lane's word i. Returns the bits in which any row differs from the first.
IP_SPECIALISED ip_vector sum_column(column taps, summand kind, int channels, ip_sums *sums) {
    ip_vector first_row = ip_load(taps.source), changes = {0};
    for (int i = 0; i < 4; i++)
        sums[i] = ip_start_sums();
    for (; taps.count > IP_WORD_TAPS;
         taps.count -= IP_WORD_TAPS, taps.source += IP_WORD_TAPS * taps.stride, taps.weights++)
        add_rows(sums, taps, IP_WORD_TAPS, kind, channels, first_row, &changes);
    add_rows(sums, taps, taps.count, kind, channels, first_row, &changes);
    return changes;
}

// `by_byte[i]` is for byte i of each word.
IP_SPECIALISED void sum_products(column taps, summand kind, int channels, ip_vector *by_byte) {
    ip_sums sums[4];
    sum_column(taps, kind, channels, sums);
    for (int i = 0; i < 4; i++)
        by_byte[i] = ip_whole_sums(sums[i]);
    ip_transpose_words(by_byte);
}

IP_SPECIALISED ip_vector weigh_by_alpha(column taps, ip_vector pixels, ip_vector changes, int channels) {
    ip_vector products[2][4];
    sum_products(taps, EVEN_PRODUCTS, channels, products[0]);
    sum_products(taps, ODD_PRODUCTS, channels, products[1]);
#pragma GCC unroll 3
    for (int byte = 0; byte < 3; byte++) {
        int alpha_byte = byte | (channels - 1);
        if (byte == alpha_byte)
            continue;
        const ip_vector *sums = products[byte % 2] + (byte & 2);
        ip_vector varies = (changes >> 8 * alpha_byte & 255) != 0, unweighted = pixels >> 8 * byte & 255;
        ip_vector colors = ip_weighted_colors(sums[1], sums[0], products[1][alpha_byte & 2], varies, unweighted);
        pixels ^= (colors ^ unweighted) << 8 * byte;
    }
    return pixels;
}

// `alpha_channels` is the channel count of an image with alpha, and otherwise 0.
IP_SPECIALISED void filter_row(const ip_task *task, const ip_taps *taps, int y, int alpha_channels) {
    const ip_resize_pass *pass = task->constants;
    const uint8_t *source = ip_row(&task->source, taps->first) + pass->across * task->source.shape.channels;
    column under = {source, task->source.stride, ip_weights_of(taps), taps->count};
    uint8_t *target = ip_row(&task->target, y);
    int size = ip_row_bytes(task->target.shape);
    for (int at = 0; at < size; at += IP_VECTOR_BYTES, under.source += IP_VECTOR_BYTES) {
        ip_sums sums[4];
        ip_vector changes = sum_column(under, SAMPLES, alpha_channels, sums), samples[4];
        for (int i = 0; i < 4; i++)
            samples[i] = ip_finish_sums(sums[i]);
        ip_vector pixels = ip_pack_bytes(samples);
        if (alpha_channels && ip_any_bit(changes & (int32_t)ip_alpha_bits(alpha_channels)))
            pixels = weigh_by_alpha(under, pixels, changes, alpha_channels);
        ip_store_within(target + at, pixels, size - at);
    }
}

void IP_VARIANT(ip_resize_height_rows)(const ip_task *task, int first, int end) {
    const ip_tap_table *table = IP_VARIANT(ip_tap_table_of)(task->constants, false);
    for (int y = first; y < end; y++) {
        if (task->source.shape.channels == 2)
            filter_row(task, ip_taps_at(table, y), y, 2);
        else if (task->source.shape.channels == 4)
            filter_row(task, ip_taps_at(table, y), y, 4);
        else
            filter_row(task, ip_taps_at(table, y), y, 0);
    }
}
