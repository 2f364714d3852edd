#include "codec/gif/blocks.h"

enum { HAS_TABLE = 0x80, INTERLACED = 0x40 };
enum { EXTENSION = 0x21, FRAME = 0x2c, TRAILER = 0x3b, GRAPHIC_CONTROL = 0xf9, APPLICATION = 0xff };

typedef struct walk {
    ip_gif *found;
    ip_bytes global_colors;
    ip_frame next;
    int loops;
} walk;

void ip_gif_palette_of(const ip_frame *frame, ip_palette *palette) {
    *palette = (ip_palette){.count = (int)(frame->colors.size / 3)};
    ip_put_bytes((uint8_t *)palette->colors, frame->colors);
    // Without a table the indices are levels of gray, as in Pillow.
    if (palette->count == 0)
        ip_palette_make_levels(palette);
}

// NULL when the data ends first.
static const uint8_t *take(walk *self, size_t size) {
    ip_bytes *rest = &self->found->rest;
    if (size > rest->size)
        return NULL;
    *rest = ip_bytes_from(*rest, size);
    return rest->data - size;
}

// Returns all that was taken from `start` on; nothing when the data ends first.
static ip_bytes take_sub_blocks(walk *self, const uint8_t *start) {
    for (const uint8_t *size; start && (size = take(self, 1)) && take(self, *size);)
        if (*size == 0)
            return (ip_bytes){start, (size_t)(size + 1 - start)};
    return (ip_bytes){0};
}

static bool read_table(walk *self, int flags, ip_bytes *colors) {
    if (!(flags & HAS_TABLE))
        return true;
    size_t size = (size_t)6 << (flags & 7);
    *colors = (ip_bytes){take(self, size), size};
    return colors->data;
}

static void read_control(const uint8_t *fields, ip_frame *frame) {
    enum { TO_BACKGROUND = 2, TO_PREVIOUS = 3, TO_PREVIOUS_MISWRITTEN = 4 };
    int method = fields[0] >> 2 & 7;
    frame->disposal = method == TO_BACKGROUND                                     ? IP_FRAME_IS_CLEARED
                      : method == TO_PREVIOUS || method == TO_PREVIOUS_MISWRITTEN ? IP_FRAME_IS_UNDONE
                                                                                  : IP_FRAME_STAYS;
    frame->delay = 10 * (int)ip_get_le16(fields + 1);
    frame->has_alpha = fields[0] & 1;
    frame->transparent = frame->has_alpha ? fields[3] : -1;
}

static void read_application(walk *self, ip_bytes blocks) {
    ip_gif *found = self->found;
    ip_bytes profile_name = IP_LITERAL("\x0bICCRGBG1012"), xmp_name = IP_LITERAL("\x0bXMP DataXMP");
    ip_bytes loop_name = IP_LITERAL("\x0bNETSCAPE2.0\3\1");
    if (ip_bytes_match(blocks, 0, profile_name))
        found->profile_blocks = ip_bytes_from(blocks, profile_name.size);
    // XMP stands there as plain text. A ramp of bytes after it leads a walk over the blocks to their end.
    if (ip_bytes_match(blocks, 0, xmp_name)) {
        found->xmp = ip_bytes_from(blocks, xmp_name.size);
        found->xmp.size = ip_bytes_find(found->xmp, 0, IP_LITERAL("\x01\xff\xfe"));
    }
    // It counts the plays after the first.
    if (ip_bytes_match(blocks, 0, loop_name) || ip_bytes_match(blocks, 0,
                                                               IP_LITERAL("\x0b"
                                                                          "ANIMEXTS1.0\3\1"))) {
        int repeats = (int)ip_get_le16(blocks.data + loop_name.size);
        self->loops = repeats ? repeats + 1 : 0;
    }
}

static bool read_extension(walk *self) {
    ip_bytes whole = take_sub_blocks(self, take(self, 1));
    if (!whole.size)
        return false;
    if (whole.data[0] == GRAPHIC_CONTROL && whole.data[1] >= 4)
        read_control(whole.data + 2, &self->next);
    if (whole.data[0] == APPLICATION)
        read_application(self, ip_bytes_from(whole, 1));
    return true;
}

static bool read_frame(walk *self, ip_frame *frame) {
    *frame = self->next;
    self->next = (ip_frame){.transparent = -1};
    frame->colors = self->global_colors;
    const uint8_t *fields = take(self, IP_GIF_DESCRIPTOR_SIZE - 1);
    if (!fields || !read_table(self, fields[8], &frame->colors))
        return false;
    frame->area = (ip_rect){(int)ip_get_le16(fields), (int)ip_get_le16(fields + 2), (int)ip_get_le16(fields + 4),
                            (int)ip_get_le16(fields + 6)};
    frame->interlaced = fields[8] & INTERLACED;
    frame->blends = self->found->frames > 0;
    frame->coded = take_sub_blocks(self, take(self, 1));
    return frame->coded.size;
}

static bool keep_frame(const ip_frame *frame, ip_gif *found, ip_pages *pages, ip_error *error) {
    if (found->frames++ == 0)
        found->first = *frame;
    if (!pages)
        return true;
    ip_palette palette;
    ip_gif_palette_of(frame, &palette);
    pages->has_color |= ip_palette_channels(&palette) == 3;
    return ip_pages_add(pages, (ip_page){.frame = *frame}, error);
}

bool ip_gif_walk(ip_bytes file, ip_pages *pages, ip_gif *found, ip_error *error) {
    *found = (ip_gif){.rest = file};
    walk self = {found, .next.transparent = -1, .loops = 1};
    const uint8_t *screen = take(&self, IP_GIF_SCREEN_SIZE);
    bool is_whole = screen && read_table(&self, screen[10], &self.global_colors);
    bool has_strayed = false;
    for (const uint8_t *kind; is_whole && !found->has_trailer && (kind = take(&self, 1));) {
        found->has_trailer = *kind == TRAILER;
        if (*kind == EXTENSION) {
            is_whole = read_extension(&self);
        } else if (*kind == FRAME) {
            ip_frame frame;
            is_whole = read_frame(&self, &frame);
            if (is_whole && !keep_frame(&frame, found, pages, error))
                return false;
        } else {
            has_strayed |= *kind != 0 && found->frames > 0; // what looks like a block from here on may be none
        }
    }
    if (pages)
        pages->loops = self.loops;
    if ((!is_whole && !has_strayed) || found->frames == 0) {
        (void)ip_fail_input(error, "GIF is truncated: the data ends in frame %d", found->frames + 1);
        return pages && ip_blame_page(found->frames + 1, error);
    }
    return (found->first.area.width && found->first.area.height) ||
           ip_fail_damaged(error, "GIF", "its first frame has no pixels");
}

bool ip_gif_list_frames(ip_pages *pages, ip_error *error) {
    ip_gif found;
    return ip_gif_walk(pages->file, pages, &found, error);
}
