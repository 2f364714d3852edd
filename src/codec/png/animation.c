// An animated PNG's frames. Each is decoded as a PNG of its own.
#include "codec/pages/list.h"
#include "codec/png/chunks.h"
#include "codec/png/png.h"

enum { CONTROL_SIZE = 26, SEQUENCE_SIZE = 4 };

typedef struct walk {
    ip_pages *pages;
    ip_png_ihdr ihdr;
    uint32_t announced, sequence;
    bool has_alpha, seen_image_data;
} walk;

static bool fail_damaged(int number, const char *cause, ip_error *error) {
    (void)ip_fail_damaged(error, "PNG", cause);
    return ip_blame_page(ip_max(number, 1), error);
}

static bool is_in_sequence(walk *self, ip_png_chunk chunk) {
    return chunk.content.size >= SEQUENCE_SIZE && ip_png_number(chunk.content.data) == self->sequence++;
}

static int read_delay(const uint8_t *fraction) {
    uint32_t denominator = ip_get_be16(fraction + 2) ? ip_get_be16(fraction + 2) : 100;
    return (int)((1000 * ip_get_be16(fraction) + denominator / 2) / denominator);
}

static bool add_frame(walk *self, ip_png_chunk control, ip_error *error) {
    int number = self->pages->count + 1;
    const uint8_t *field = control.content.data;
    if (control.content.size != CONTROL_SIZE || !ip_png_checksum_holds(control) || !is_in_sequence(self, control))
        return fail_damaged(number, "this frame's control chunk is wrong or out of order", error);
    uint64_t width = ip_png_number(field + 4), height = ip_png_number(field + 8);
    uint64_t x = ip_png_number(field + 12), y = ip_png_number(field + 16);
    if (!width || !height || x + width > self->ihdr.width || y + height > self->ihdr.height ||
        (!self->seen_image_data && (width != self->ihdr.width || height != self->ihdr.height)))
        return fail_damaged(number, "this frame does not fit the canvas", error);
    if (field[24] > IP_FRAME_IS_UNDONE || field[25] > 1)
        return fail_damaged(number, "this frame has an unknown way of disposal or blending", error);
    ip_frame frame = {.area = {(int)x, (int)y, (int)width, (int)height},
                      .delay = read_delay(field + 20),
                      .disposal = (ip_disposal)field[24],
                      .has_alpha = self->has_alpha,
                      .blends = field[25] && number > 1};
    return ip_pages_add(self->pages, (ip_page){.frame = frame}, error);
}

static void extend(ip_bytes *range, ip_png_chunk chunk) {
    range->data = range->size ? range->data : chunk.content.data - IP_PNG_CHUNK_HEAD;
    range->size = (size_t)(chunk.content.data - range->data) + chunk.content.size + 4;
}

static bool take_chunk(walk *self, ip_png_chunk chunk, ip_error *error) {
    ip_pages *pages = self->pages;
    bool is_still = ip_png_chunk_is(chunk, "IDAT");
    self->seen_image_data |= is_still;
    if (!self->seen_image_data) {
        extend(&pages->coding, chunk);
        self->has_alpha |= ip_png_chunk_is(chunk, "tRNS");
        if (pages->count)
            pages->list->frame.has_alpha = self->has_alpha;
        if (ip_png_chunk_is(chunk, "acTL") && chunk.content.size >= 8) {
            self->announced = ip_png_number(chunk.content.data);
            pages->loops = (int)ip_min_size(ip_png_number(chunk.content.data + 4), INT32_MAX);
        }
    }
    if (!self->announced)
        return true;
    if (ip_png_chunk_is(chunk, "fcTL"))
        return add_frame(self, chunk, error);
    if (!is_still && !ip_png_chunk_is(chunk, "fdAT"))
        return true;
    if (!is_still && (!pages->count || !is_in_sequence(self, chunk)))
        return fail_damaged(pages->count, "this frame's data is out of order", error);
    if (pages->count)
        extend(&pages->list[pages->count - 1].frame.coded, chunk);
    else
        pages->uncarried = "the still picture that is none of its frames";
    return true;
}

bool ip_png_list_frames(ip_pages *pages, ip_error *error) {
    walk self = {pages};
    if (!ip_png_read_ihdr(pages->file, &self.ihdr, error) ||
        !ip_check_size(self.ihdr.width, self.ihdr.height, UINT64_MAX, error))
        return false;
    self.has_alpha = ip_has_alpha(self.ihdr.samples);
    size_t offset = IP_PNG_AFTER_IHDR;
    for (ip_png_chunk chunk; ip_png_next_chunk(pages->file, &offset, &chunk);) {
        if (ip_png_chunk_is(chunk, "IEND"))
            return (uint32_t)pages->count >= self.announced ||
                   fail_damaged(pages->count + 1, "this frame is missing", error);
        if (!take_chunk(&self, chunk, error))
            return false;
    }
    if (!self.announced)
        return true; // reading it says why
    (void)ip_fail_truncated(error, "PNG", "in or after this frame");
    return ip_blame_page(ip_max(pages->count, 1), error);
}

static uint8_t *put_chunk(uint8_t *at, const char *type, ip_bytes content) {
    ip_put_bytes(at + IP_PNG_CHUNK_HEAD, content);
    return ip_png_seal_chunk(at, type, content.size);
}

static uint8_t *put_head(uint8_t *at, const ip_page *page) {
    uint8_t *ihdr = at + IP_PNG_SIGNATURE_BYTES;
    memcpy(at, page->all->file.data, IP_PNG_AFTER_IHDR);
    ip_put_be32(ip_put_be32(ihdr + IP_PNG_CHUNK_HEAD, (uint32_t)page->frame.area.width),
                (uint32_t)page->frame.area.height);
    at = ip_png_seal_chunk(ihdr, "IHDR", IP_PNG_IHDR_BYTES);
    size_t offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(page->all->coding, &offset, &chunk);)
        if (ip_png_chunk_is(chunk, "PLTE") || ip_png_chunk_is(chunk, "tRNS"))
            at = mempcpy(at, chunk.content.data - IP_PNG_CHUNK_HEAD, chunk.content.size + IP_PNG_CHUNK_OVERHEAD);
    return at;
}

bool ip_png_decode_frame(const ip_page *page, const ip_decode_options *options, ip_arena *arena, ip_image *patch,
                         ip_error *error) {
    ip_bytes coded = page->frame.coded;
    uint8_t *start =
        ip_arena_take(arena, IP_PNG_AFTER_IHDR + page->all->coding.size + coded.size + IP_PNG_CHUNK_OVERHEAD);
    if (!start)
        return ip_fail_memory(error);
    uint8_t *at = put_head(start, page);
    size_t offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(coded, &offset, &chunk);) {
        bool is_still = ip_png_chunk_is(chunk, "IDAT");
        if (!is_still && !ip_png_chunk_is(chunk, "fdAT"))
            continue;
        if (!ip_png_checksum_holds(chunk))
            return ip_fail_damaged(error, "PNG", "this frame's checksum is wrong");
        at = put_chunk(at, "IDAT", ip_bytes_from(chunk.content, is_still ? 0 : SEQUENCE_SIZE));
    }
    at = put_chunk(at, "IEND", (ip_bytes){0});
    ip_header header = {.shape = patch->shape};
    return ip_png_decode((ip_bytes){start, (size_t)(at - start)}, options, arena, &header, patch, error);
}
