#include "codec/pages/canvas.h"

// The part of `area` that lies inside the image. Its rows are not aligned.
static ip_image part_of(const ip_image *image, ip_rect area) {
    ip_image part = *image;
    part.shape.width = ip_min(area.width, image->shape.width - area.x);
    part.shape.height = ip_min(area.height, image->shape.height - area.y);
    if (part.shape.width <= 0 || part.shape.height <= 0)
        part.shape.width = part.shape.height = 0;
    else
        part.pixels = ip_row(image, area.y) + area.x * image->shape.channels * ip_sample_bytes(image->shape.sample);
    return part;
}

static void clear(ip_image part) {
    for (int y = 0; y < part.shape.height; y++)
        memset(ip_row(&part, y), 0, (size_t)ip_row_bytes(part.shape));
}

static void copy_area(const ip_image *source, const ip_image *target, ip_rect area) {
    ip_image from = part_of(source, area), to = part_of(target, area);
    ip_image_copy(&from, &to);
}

IP_SPECIALISED uint64_t get(const uint8_t *row, int index, bool is_wide) {
    return is_wide ? ((const uint16_t *)row)[index] : row[index];
}

IP_SPECIALISED void set(uint8_t *row, int index, uint64_t value, bool is_wide) {
    if (is_wide)
        ((uint16_t *)row)[index] = (uint16_t)value;
    else
        row[index] = (uint8_t)value;
}

// Porter and Duff's "over", on colours that are not multiplied by alpha.
IP_SPECIALISED void draw_row(const uint8_t *source, int source_channels, bool blends, ip_shape shape, uint8_t *target,
                             bool is_wide) {
    const uint64_t opaque = is_wide ? UINT16_MAX : UINT8_MAX;
    int colors = ip_color_channels(shape.channels);
    for (int x = 0, from = 0, to = 0; x < shape.width; x++, from += source_channels, to += shape.channels) {
        uint64_t alpha = source_channels > colors ? get(source, from + colors, is_wide) : opaque;
        if (blends && alpha == 0)
            continue;
        if (blends && alpha < opaque) {
            uint64_t below = shape.channels > colors ? get(target, to + colors, is_wide) : opaque;
            uint64_t upper = alpha * opaque, lower = below * (opaque - alpha), both = upper + lower;
            for (int c = 0; c < colors; c++)
                set(target, to + c,
                    (get(source, from + c, is_wide) * upper + get(target, to + c, is_wide) * lower + both / 2) / both,
                    is_wide);
            alpha = (both + opaque / 2) / opaque;
        } else {
            for (int c = 0; c < colors; c++)
                set(target, to + c, get(source, from + c, is_wide), is_wide);
        }
        if (shape.channels > colors)
            set(target, to + colors, alpha, is_wide);
    }
}

static void draw(const ip_image *patch, bool blends, ip_image part) {
    int channels = patch->shape.channels;
    for (int y = 0; y < part.shape.height; y++) {
        if (channels == part.shape.channels && !(blends && ip_has_alpha(channels)))
            memcpy(ip_row(&part, y), ip_row(patch, y), (size_t)ip_row_bytes(part.shape));
        else if (part.shape.sample == IP_U16)
            draw_row(ip_row(patch, y), channels, blends, part.shape, ip_row(&part, y), true);
        else
            draw_row(ip_row(patch, y), channels, blends, part.shape, ip_row(&part, y), false);
    }
}

static bool provide(ip_image *image, ip_shape shape, ip_arena *arena, ip_error *error) {
    return image->pixels || ip_image_allocate(image, shape, arena, error);
}

bool ip_canvas_draw(ip_canvas *canvas, const ip_page *page, const ip_image *patch, ip_arena *arena, ip_error *error) {
    const ip_frame *frame = &page->frame, *last = page->number > 1 ? &page[-1].frame : NULL;
    ip_shape shape = page->all->header.shape;
    if (!provide(&canvas->shown, shape, arena, error) ||
        (frame->disposal == IP_FRAME_IS_UNDONE && !provide(&canvas->covered, shape, arena, error)))
        return false;
    if (!last)
        clear(canvas->shown);
    else if (last->disposal == IP_FRAME_IS_CLEARED)
        clear(part_of(&canvas->shown, last->area));
    else if (last->disposal == IP_FRAME_IS_UNDONE)
        copy_area(&canvas->covered, &canvas->shown, last->area);
    if (frame->disposal == IP_FRAME_IS_UNDONE)
        copy_area(&canvas->shown, &canvas->covered, frame->area);
    draw(patch, frame->blends, part_of(&canvas->shown, frame->area));
    return true;
}
