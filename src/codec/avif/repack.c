// An AVIF's coded pictures as they are, with less metadata. What goes is blanked where it stands, and so every offset
// in the file stays right.
#include "codec/formats.h"
#include "codec/heif/items.h"

typedef struct edit {
    ip_bytes file;
    uint8_t *copy;
} edit;

static uint8_t *in_copy(const edit *self, const uint8_t *place) {
    return self->copy + (place - self->file.data);
}

static void blank(const edit *self, const uint8_t *type, ip_bytes content) {
    ip_put_bytes(in_copy(self, type), IP_LITERAL("free"));
    memset(in_copy(self, content.data), 0, content.size);
}

static bool refill(const edit *self, const ip_heif_block *block, ip_bytes content) {
    size_t prefix = block->is_exif ? 4 : 0; // the offset of the TIFF header
    size_t length = prefix + content.size;
    if (length > block->content.size)
        return false;
    ip_put_bytes((uint8_t *)memset(in_copy(self, block->content.data), 0, block->content.size) + prefix, content);
    for (size_t i = block->length.size; i-- > 0; length >>= 8)
        in_copy(self, block->length.data)[i] = (uint8_t)length;
    return true;
}

// The first block of each kind gets the output's. False when that has no room.
static bool edit_blocks(const edit *self, ip_bytes children, const ip_metadata *metadata) {
    ip_heif_blocks blocks;
    if (!ip_heif_find_blocks(self->file, children, &blocks))
        return false;
    ip_bytes exif = metadata->exif, xmp = metadata->xmp;
    for (const ip_heif_block *block = blocks.list; block < blocks.list + blocks.count; block++) {
        ip_bytes *wanted = block->is_exif ? &exif : &xmp;
        if (!wanted->size || memcmp(block->type, "uri ", 4) == 0)
            blank(self, block->type, block->content);
        else if (refill(self, block, *wanted))
            *wanted = (ip_bytes){0};
        else
            return false;
    }
    return !exif.size && !xmp.size;
}

static void edit_properties(const edit *self, ip_bytes children, bool forgets_colors) {
    enum { SRGB_PRIMARIES = 1, SRGB_CURVE = 13, CODED_SIZE = 8 };
    ip_bytes rest = ip_heif_properties(children);
    for (ip_box found; ip_next_box(&rest, &found);) {
        bool is_forgotten = forgets_colors && ip_box_is(found, "colr");
        if (is_forgotten && found.content.size >= CODED_SIZE && ip_bytes_match(found.content, 0, IP_LITERAL("nclx")))
            ip_put_be16(ip_put_be16(in_copy(self, found.content.data + 4), SRGB_PRIMARIES), SRGB_CURVE);
        else if (is_forgotten || ip_heif_is_remark(found))
            blank(self, found.whole.data + 4, found.content);
    }
}

bool ip_avif_repack(const ip_original *original, const ip_metadata *metadata, const ip_encode_options *options,
                    ip_arena *arena, ip_encoded *file, ip_error *error) {
    (void)options;
    const ip_header *header = original->header;
    // An animation or a video has metadata of its own, and colours that only EXIF states would need a new box.
    if (ip_original_moves(original) || ip_box_content(original->file, "moov").size ||
        ip_box_content(original->file, "mpvd").size ||
        (metadata->icc.size && header->metadata.icc_is_derived && !metadata->exif.size &&
         !ip_bytes_contain(ip_heif_children(original->file), IP_LITERAL("colrnclx"))))
        return true;
    edit self = {original->file, ip_arena_copy(arena, original->file.data, original->file.size)};
    if (!self.copy)
        return ip_fail_memory(error);
    ip_bytes children = ip_heif_children(self.file), rest = self.file;
    for (ip_box found; ip_next_box(&rest, &found);)
        if (!ip_heif_holds_picture(found))
            blank(&self, found.whole.data + 4, found.content);
    edit_properties(&self, children, header->metadata.icc.size && !metadata->icc.size);
    if (edit_blocks(&self, children, metadata))
        file->body = (ip_bytes){self.copy, self.file.size - rest.size};
    return true;
}
