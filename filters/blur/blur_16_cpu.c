#include "blur/blur_16.h"
#include "shared/simd/lines.h"

IP_SPECIALISED void blur_rows(const ip_task *task, int first, int end, int channels) {
    static const uint16_t black[IP_MAX_CHANNELS] = {0};
    const ptrdiff_t width = task->source.shape.width, count = ip_box_sums(channels);
    const int radius = ip_stencil_radius(task->constants);
    uint64_t *columns = memset(task->scratch, 0, (size_t)(width * count) * sizeof *columns);
    for (int y = first - radius; y <= first + radius; y++) {
        const uint16_t *entering = (const uint16_t *)ip_source_row(task, y, IP_BORDER_REFLECT);
        for (ptrdiff_t x = 0; x < width; x++)
            ip_slide_box(columns + x * count, entering + x * channels, black, channels);
    }
    for (int y = first; y < end; y++) {
        ip_blur_along_16(columns, (int)width, radius, 0, (int)width, ip_row_16(&task->target, y), channels);
        if (y + 1 == end)
            break;
        const uint16_t *entering = (const uint16_t *)ip_source_row(task, y + radius + 1, IP_BORDER_REFLECT);
        const uint16_t *leaving = (const uint16_t *)ip_source_row(task, y - radius, IP_BORDER_REFLECT);
        for (ptrdiff_t x = 0; x < width; x++)
            ip_slide_box(columns + x * count, entering + x * channels, leaving + x * channels, channels);
    }
}

__attribute__((flatten)) void IP_VARIANT(ip_blur_16_rows)(const ip_task *task, int first, int end) {
    IP_WITH_CHANNELS(task->source.shape.channels, blur_rows, task, first, end);
}
