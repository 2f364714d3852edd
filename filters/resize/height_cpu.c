// The pass along the columns: every sample of a row has the same weights, and rows are interleaved to fill words.
#include "resize/sums.h"

// Adds the next `count` rows, at most IP_WORD_TAPS. `changes` gets the bits in which they differ from `first_row`.
IP_SPECIALISED void add_rows(ip_sums *sums, const uint8_t *source, size_t stride, int count,
                             const ip_word_weights *weights, ip_vector first_row, ip_vector *changes) {
    ip_vector rows[IP_GROUP_TAPS];
    for (int i = 0; i < IP_WORD_TAPS; i++) {
        rows[i] = i < count ? ip_load(source + i * stride) : first_row;
        *changes |= rows[i] ^ first_row;
    }
    for (int i = 0; i < 4; i++) {
        ip_vector upper = ip_zip(rows[0], rows[1], 1, i / 2);
        if (IP_WORD_TAPS == 2)
            ip_add_taps(&sums[i], ip_zip(upper, ip_splat(0), 1, i % 2), weights);
        else
            ip_add_taps(&sums[i], ip_zip(upper, ip_zip(rows[2], rows[3], 1, i / 2), 2, i % 2), weights);
    }
}

IP_SPECIALISED ip_vector filter_vector(const ip_word_weights *weights, int count, const uint8_t *source, size_t stride,
                                       ip_vector *changes) {
    ip_sums sums[4] = {ip_start_sums(), ip_start_sums(), ip_start_sums(), ip_start_sums()};
    ip_vector first_row = ip_load(source);
    for (; count > IP_WORD_TAPS; count -= IP_WORD_TAPS, source += IP_WORD_TAPS * stride)
        add_rows(sums, source, stride, IP_WORD_TAPS, weights++, first_row, changes);
    add_rows(sums, source, stride, count, weights, first_row, changes);
    ip_vector samples[4];
    for (int i = 0; i < 4; i++)
        samples[i] = ip_finish_sums(sums[i]);
    return ip_pack_bytes(samples);
}

IP_SPECIALISED bool alpha_changes(ip_vector changes, int channels) {
    uint32_t any = 0;
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        any |= (uint32_t)changes[i];
    return any & (channels == 2 ? 0xFF00FF00 : 0xFF000000);
}

// `alpha_channels` is the channel count of an image with alpha, and otherwise 0.
IP_SPECIALISED void filter_row(const ip_task *task, int y, int alpha_channels) {
    const ip_resize_pass *pass = task->constants;
    const ip_taps *taps = ip_taps_at(pass, y);
    const uint8_t *source = ip_row(&task->source, taps->first) + pass->across * task->source.shape.channels;
    uint8_t *target = ip_row(&task->target, y);
    size_t stride = task->source.stride;
    const ip_word_weights *weights = ip_weights_of(taps);
    int size = ip_row_bytes(task->target.shape), count = taps->count;
    for (int at = 0; at < size; at += IP_VECTOR_BYTES) {
        ip_vector changes = {0};
        ip_store_within(target + at, filter_vector(weights, count, source + at, stride, &changes), size - at);
        if (!alpha_channels || !alpha_changes(changes, alpha_channels))
            continue;
        for (int i = 0; i < ip_min(IP_VECTOR_BYTES, size - at); i += alpha_channels)
            if (((ip_byte_vector)changes)[i + alpha_channels - 1])
                ip_weigh_by_alpha(taps, source + at + i, stride, alpha_channels, target + at + i);
    }
}

void IP_VARIANT(ip_resize_height_rows)(const ip_task *task, int first, int end) {
    for (int y = first; y < end; y++) {
        if (task->source.shape.channels == 2)
            filter_row(task, y, 2);
        else if (task->source.shape.channels == 4)
            filter_row(task, y, 4);
        else
            filter_row(task, y, 0);
    }
}
