#include "overlay/overlay.h"
#include "shared/simd/pixel_vector.h"

IP_SPECIALISED bool is_opaque(ip_vector pixels) {
    uint32_t common = ~0U;
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        common &= (uint32_t)pixels[i];
    return common >> 24 == 255;
}

// Over opaque pixels ip_composite comes to a plain mix, which needs no division.
IP_SPECIALISED ip_vector composite(ip_vector top, ip_vector bottom, int channels) {
    if (!ip_has_alpha(channels) || is_opaque(bottom))
        return ip_mix_pixels(top, bottom, ip_alpha_pairs(top)) | ~0xFFFFFF;
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        bottom[i] = (int32_t)ip_composite((uint32_t)top[i], (uint32_t)bottom[i]);
    return bottom;
}

IP_SPECIALISED void mark_pixels(const uint32_t *mark, const uint8_t *source, uint8_t *target, int count, int channels) {
    for (int x = 0; x < count; x += IP_VECTOR_WORDS) {
        ip_vector bottom = ip_load_pixels(source + x * channels, channels);
        ip_store_pixels(target + x * channels, composite(ip_load(mark + x), bottom, channels), channels, count - x);
    }
}

static void overlay_row(const ip_task *task, int y) {
    const ip_mark *mark = task->asset;
    const ip_mark_place *place = task->constants;
    int width = task->source.shape.width, channels = task->source.shape.channels;
    int left = ip_clamp(place->x, 0, width), right = ip_clamp(place->x + mark->width, 0, width);
    const uint8_t *source = ip_row(&task->source, y);
    uint8_t *target = ip_row(&task->target, y);
    if (y < place->y || y >= place->y + mark->height || left == right) {
        memcpy(target, source, (size_t)width * channels);
        return;
    }
    memcpy(target, source, (size_t)left * channels);
    memcpy(target + right * channels, source + right * channels, (size_t)(width - right) * channels);
    const uint32_t *pixels = ip_mark_row(mark, y - place->y) + (left - place->x);
    source += left * channels;
    target += left * channels;
    IP_WITH_CHANNELS(channels, mark_pixels, pixels, source, target, right - left);
}

void IP_VARIANT(ip_overlay_rows)(const ip_task *task, int first, int end) {
    for (int y = first; y < end; y++)
        overlay_row(task, y);
}
