#include "shared/simd/lanes.h"
#include "shared/simd/lines.h"
#include "sobel/sobel.h"

// The window's corner towards the row `outer` and the samples `aside` from the middle.
IP_SPECIALISED ip_signed_lanes corner(const uint8_t *middle, const uint8_t *outer, ptrdiff_t aside) {
    return (ip_signed_lanes)(ip_load_widened(middle + aside) + ip_load_widened(outer + aside) + ip_load_widened(outer));
}

void IP_VARIANT(ip_sobel_rows)(const ip_task *task, int first, int end) {
    int count = ip_row_bytes(task->source.shape), channels = task->source.shape.channels;
    ip_word_lanes alpha = ip_alpha_lanes(channels);
    const uint8_t *lines[3] = {NULL};
    for (int y = first; y < end; y++) {
        ip_slide_lines(task, lines, 1, y, first, IP_BORDER_REFLECT);
        uint8_t *target = ip_row(&task->target, y);
        for (int at = 0; at < count; at += IP_WORD_LANES) {
            const uint8_t *above = lines[0] + at, *middle = lines[1] + at, *below = lines[2] + at;
            ip_signed_lanes falling = corner(middle, below, channels) - corner(middle, above, -channels);
            ip_signed_lanes rising = corner(middle, above, channels) - corner(middle, below, -channels);
            ip_signed_lanes half = ip_max_signed(ip_max_signed(falling, rising), -ip_min_signed(falling, rising));
            ip_word_lanes result = ip_clip_to_byte(half + half);
            if (ip_has_alpha(channels))
                result = (result & ~alpha) | (ip_load_widened(middle) & alpha);
            ip_store_narrowed(target + at, result, count - at);
        }
    }
}
