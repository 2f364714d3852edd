// The pass along the columns: every sample of a row has the same weights, and rows are taken two at a time.
#include "resize/sums.h"

// `changes` gets the bits in which a tap differs from the one above it.
IP_SPECIALISED ip_vector filter_vector(const ip_taps *taps, const uint8_t *source, size_t stride, ip_vector *changes) {
    ip_sums sums[4] = {ip_start_sums(), ip_start_sums(), ip_start_sums(), ip_start_sums()};
    ip_vector previous = ip_load(source), zero = {0};
    const ip_weight_pair *weights = ip_weights_of(taps);
    for (int left = taps->count; left > 0; left -= 2, source += 2 * stride, weights++) {
        ip_vector upper = ip_load(source), lower = ip_load(left > 1 ? source + stride : source);
        for (int i = 0; i < 4; i++)
            ip_add_pair(&sums[i], ip_zip(ip_zip(upper, lower, 1, i / 2), zero, 1, i % 2), weights);
        *changes |= (upper ^ previous) | (lower ^ upper);
        previous = lower;
    }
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
    int size = ip_row_bytes(task->target.shape);
    for (int at = 0; at < size; at += IP_VECTOR_BYTES) {
        ip_vector changes = {0};
        ip_store_within(target + at, filter_vector(taps, source + at, stride, &changes), size - at);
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
