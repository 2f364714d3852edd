#include "codec/heif/boxes.h"

#include "codec/formats.h"
#include "codec/heif/items.h"

// AV1's name for it, and HEVC's.
static bool names_alpha(ip_bytes kind) {
    enum { LONGEST_NAME = 64 };
    kind.size = ip_min_size(kind.size, LONGEST_NAME);
    return ip_bytes_contain(kind, IP_LITERAL("auxiliary:alpha")) || ip_bytes_contain(kind, IP_LITERAL("auxid:1\0"));
}

// A picture that accompanies another names its kind in a property.
static void find_other_pictures(ip_bytes children, ip_heif_boxes *boxes) {
    boxes->notes |= ip_bytes_contain(ip_box_content(children, "iinf"), IP_LITERAL("\0\0tmap")) ? IP_NOTE_GAIN_MAP : 0;
    ip_bytes rest = ip_heif_properties(children);
    for (ip_box found; ip_next_box(&rest, &found);) {
        if (!ip_box_is(found, "auxC"))
            continue;
        if (names_alpha(found.content))
            boxes->has_alpha = true;
        else
            boxes->notes |=
                ip_bytes_contain(found.content, IP_LITERAL("gainmap")) ? IP_NOTE_GAIN_MAP : IP_NOTE_EXTRA_CHANNELS;
    }
}

// Each codec's configuration says so.
static bool has_only_luma(ip_bytes children) {
    enum { AV1_FLAGS_AT = 2, AV1_MONOCHROME = 0x10, HEVC_CHROMA_AT = 16 };
    int configurations = 0, gray = 0;
    ip_bytes rest = ip_heif_properties(children);
    for (ip_box found; ip_next_box(&rest, &found);) {
        ip_bytes fields = found.content;
        configurations += ip_box_is(found, "av1C") || ip_box_is(found, "hvcC");
        gray += ip_box_is(found, "av1C") && fields.size > AV1_FLAGS_AT && (fields.data[AV1_FLAGS_AT] & AV1_MONOCHROME);
        gray += ip_box_is(found, "hvcC") && fields.size > HEVC_CHROMA_AT && (fields.data[HEVC_CHROMA_AT] & 3) == 0;
    }
    return gray > 0 && gray == configurations;
}

static void find_storage(ip_bytes children, ip_heif_boxes *boxes) {
    enum { AV1_FLAGS_AT = 2, AV1_MONOCHROME = 0x10, HALF_WIDTH = 0x08, HALF_HEIGHT = 0x04, MATRIX_AT = 8 };
    ip_bytes rest = ip_heif_properties(children);
    for (ip_box found; ip_next_box(&rest, &found);) {
        ip_bytes fields = found.content;
        if (ip_box_is(found, "av1C") && fields.size > AV1_FLAGS_AT && !(fields.data[AV1_FLAGS_AT] & AV1_MONOCHROME) &&
            !boxes->pixels_per_chroma)
            boxes->pixels_per_chroma =
                (fields.data[AV1_FLAGS_AT] & HALF_WIDTH ? 2 : 1) * (fields.data[AV1_FLAGS_AT] & HALF_HEIGHT ? 2 : 1);
        boxes->is_rgb |= ip_box_is(found, "colr") && ip_bytes_match(fields, 0, IP_LITERAL("nclx")) &&
                         ip_bytes_match(fields, MATRIX_AT, IP_LITERAL("\0\0"));
        boxes->has_other_data |= ip_heif_is_remark(found);
    }
}

bool ip_heif_has_other_blocks(ip_bytes file, int read) {
    ip_heif_blocks blocks;
    return ip_heif_find_blocks(file, ip_heif_children(file), &blocks) && blocks.count > read;
}

ip_heif_boxes ip_heif_survey(ip_bytes file) {
    ip_heif_boxes boxes = {0};
    ip_bytes rest = file;
    for (ip_box found; ip_next_box(&rest, &found);) {
        if (ip_box_is(found, "moov") || ip_box_is(found, "mpvd")) // an animation, or a motion photo's video
            boxes.notes |= IP_NOTE_FIRST_FRAME;
        if (ip_box_is(found, "meta") && !boxes.meta.size)
            boxes.meta = found.whole;
        boxes.has_other_data |= !ip_heif_holds_picture(found) && !ip_is_padding(found.content);
        boxes.is_compact |= ip_box_is(found, "mini");
        boxes.is_whole |= ip_box_is(found, "mdat") || ip_box_is(found, "mini");
    }
    ip_bytes children = ip_heif_children(boxes.meta);
    boxes.is_whole |= ip_box_content(children, "idat").size > 0;
    // Phones append data that is no box.
    if (ip_bytes_match(rest, 4, IP_LITERAL("mdat")) || ip_bytes_match(rest, 4, IP_LITERAL("meta")))
        boxes.is_whole = false;
    boxes.has_other_data |= !ip_is_padding(rest);
    find_storage(children, &boxes);
    find_other_pictures(children, &boxes);
    boxes.is_gray = has_only_luma(children);
    boxes.end = file.size - rest.size;
    return boxes;
}

enum { MOST_ASSOCIATION_BOXES = 4, MOST_ALPHAS = 4 };

// Writes the `meta` box anew.
typedef struct restater {
    ip_bytes children;
    uint32_t primary;
    int association_boxes, moved_alphas;
    bool differs;
    uint8_t *at;
} restater;

static uint32_t get_number(const uint8_t *at, size_t size) {
    return size == 1 ? *at : size == 2 ? ip_get_be16(at) : ip_get_be32(at);
}

// An item's number has two bytes in a box of version 0.
static size_t id_size_in(ip_bytes content) {
    return content.size && content.data[0] ? 4 : 2;
}

// Starts a box like `old`, with the first `kept` bytes of its content.
static uint8_t *open_box(restater *self, ip_box old, size_t kept) {
    uint8_t *start = self->at;
    self->at = ip_put_bytes(start + 4, (ip_bytes){old.whole.data + 4, 4});
    self->at = ip_put_bytes(self->at, (ip_bytes){old.content.data, ip_min_size(kept, old.content.size)});
    return start;
}

static void close_box(const restater *self, uint8_t *start) {
    ip_put_be32(start, (uint32_t)(self->at - start));
}

static void put_reference(restater *self, ip_box reference, size_t id_size) {
    size_t targets_at = id_size + 2;
    ip_bytes fields = reference.content;
    size_t count = fields.size >= targets_at ? ip_get_be16(fields.data + id_size) : 0;
    if (count < 2 || !ip_bytes_hold(fields, targets_at, count * id_size) ||
        !(ip_box_is(reference, "auxl") || ip_box_is(reference, "cdsc") || ip_box_is(reference, "thmb"))) {
        self->at = ip_put_bytes(self->at, reference.whole);
        return;
    }
    const uint8_t *target = fields.data + targets_at + (count - 1) * id_size;
    while (target > fields.data + targets_at && get_number(target, id_size) != self->primary)
        target -= id_size;
    uint8_t *start = open_box(self, reference, id_size);
    self->at = ip_put_bytes(ip_put_be16(self->at, 1), (ip_bytes){target, id_size});
    close_box(self, start);
    self->differs = true;
}

// An item's properties in `ipma`: their places in `ipco`, from 1, with a top bit for those that a reader must heed.
typedef struct links {
    ip_bytes id, places;
    size_t place_size;
} links;

static ip_bytes links_in(ip_bytes associations) {
    enum { COUNT_SIZE = 4 };
    return associations.size < IP_BOX_VERSION_SIZE + COUNT_SIZE
               ? (ip_bytes){0}
               : ip_bytes_from(associations, IP_BOX_VERSION_SIZE + COUNT_SIZE);
}

static bool next_links(ip_bytes associations, ip_bytes *rest, links *found) {
    size_t id_size = id_size_in(associations);
    if (rest->size <= id_size)
        return false;
    size_t place_size = associations.data[3] & 1 ? 2 : 1;
    *found = (links){{rest->data, id_size}, {rest->data + id_size + 1, rest->data[id_size] * place_size}, place_size};
    if (!ip_bytes_hold(*rest, id_size + 1, found->places.size))
        return false;
    *rest = ip_bytes_from(*rest, id_size + 1 + found->places.size);
    return true;
}

// The places that a link can name in one byte, which is as many as a file with alpha has in practice.
enum { MOST_PROPERTIES = 128 };

typedef struct item {
    ip_bytes size; // the content of its `ispe`
    bool is_alpha;
    uint8_t moves[UINT8_MAX * 2]; // its links to crops, turns and mirrors
    size_t moves_size;
} item;

static void describe_item(const ip_box properties[MOST_PROPERTIES], links all, item *described) {
    *described = (item){.is_alpha = false};
    for (size_t at = 0; at < all.places.size; at += all.place_size) {
        uint32_t place = get_number(all.places.data + at, all.place_size) & ((1U << (8 * all.place_size - 1)) - 1);
        ip_box property = properties[place < MOST_PROPERTIES ? place : 0];
        if (ip_box_is(property, "ispe"))
            described->size = property.content;
        described->is_alpha |= ip_box_is(property, "auxC") && names_alpha(property.content);
        if (ip_box_is(property, "clap") || ip_box_is(property, "irot") || ip_box_is(property, "imir")) {
            memcpy(described->moves + described->moves_size, all.places.data + at, all.place_size);
            described->moves_size += all.place_size;
        }
    }
}

static void put_associations(restater *self, ip_box associations) {
    ip_box properties[MOST_PROPERTIES] = {0};
    ip_bytes rest = ip_heif_properties(self->children);
    for (size_t place = 1; place < MOST_PROPERTIES && ip_next_box(&rest, &properties[place]);)
        place++;
    item primary = {.is_alpha = false}, other;
    links found;
    for (rest = links_in(associations.content); next_links(associations.content, &rest, &found);)
        if (get_number(found.id.data, found.id.size) == self->primary)
            describe_item(properties, found, &primary);

    rest = links_in(associations.content);
    uint8_t *start = open_box(self, associations, associations.content.size - rest.size);
    while (next_links(associations.content, &rest, &found)) {
        describe_item(properties, found, &other);
        size_t count = (found.places.size + primary.moves_size) / found.place_size;
        bool follows = self->moved_alphas < MOST_ALPHAS && other.is_alpha && primary.moves_size && !other.moves_size &&
                       count <= UINT8_MAX && ip_bytes_equal(primary.size, other.size);
        self->at = ip_put_bytes(self->at, found.id);
        *self->at++ = (uint8_t)(follows ? count : found.places.size / found.place_size);
        self->at = ip_put_bytes(ip_put_bytes(self->at, found.places),
                                (ip_bytes){primary.moves, follows ? primary.moves_size : 0});
        self->moved_alphas += follows;
        self->differs |= follows;
    }
    close_box(self, start);
}

static void put_child(restater *self, ip_box child) {
    bool holds_references = ip_box_is(child, "iref");
    if (!holds_references && !ip_box_is(child, "iprp")) {
        self->at = ip_put_bytes(self->at, child.whole);
        return;
    }
    uint8_t *start = open_box(self, child, holds_references ? IP_BOX_VERSION_SIZE : 0);
    ip_bytes rest = holds_references ? ip_box_after_version(child.content) : child.content;
    for (ip_box found; ip_next_box(&rest, &found);) {
        if (holds_references)
            put_reference(self, found, id_size_in(child.content));
        else if (ip_box_is(found, "ipma") && self->association_boxes++ < MOST_ASSOCIATION_BOXES)
            put_associations(self, found);
        else
            self->at = ip_put_bytes(self->at, found.whole);
    }
    close_box(self, start);
}

// The new box goes behind the others and the old one becomes free space, so that every offset stays right.
static bool append_meta(ip_bytes *file, const ip_heif_boxes *boxes, ip_bytes meta, ip_arena *arena, ip_error *error) {
    uint8_t *copy = ip_arena_take(arena, boxes->end + meta.size);
    if (!copy)
        return ip_fail_memory(error);
    ip_bytes rest = {file->data, boxes->end};
    ip_put_bytes(ip_put_bytes(copy, rest), meta);
    ip_put_bytes(copy + (boxes->meta.data - file->data) + 4, IP_LITERAL("free"));
    for (ip_box found; ip_next_box(&rest, &found);)
        if (ip_get_be32(found.whole.data) == IP_BOX_TO_THE_END)
            ip_put_be32(copy + (found.whole.data - file->data), (uint32_t)found.whole.size);
    *file = (ip_bytes){copy, boxes->end + meta.size};
    return true;
}

bool ip_heif_restate(ip_bytes *file, const ip_heif_boxes *boxes, ip_arena *arena, ip_error *error) {
    restater self = {.children = ip_heif_children(boxes->meta)};
    ip_bytes primary = ip_box_content(self.children, "pitm"), rest = boxes->meta;
    ip_box meta;
    if (!ip_bytes_hold(primary, IP_BOX_VERSION_SIZE, id_size_in(primary)) || file->size > UINT32_MAX ||
        !ip_next_box(&rest, &meta))
        return true;
    self.primary = get_number(primary.data + IP_BOX_VERSION_SIZE, id_size_in(primary));
    self.at = ip_arena_take(arena, meta.whole.size + MOST_ALPHAS * sizeof(item));
    if (!self.at)
        return ip_fail_memory(error);
    uint8_t *start = open_box(&self, meta, IP_BOX_VERSION_SIZE);
    rest = self.children;
    for (ip_box child; ip_next_box(&rest, &child);)
        put_child(&self, child);
    close_box(&self, start);
    return !self.differs || append_meta(file, boxes, (ip_bytes){start, (size_t)(self.at - start)}, arena, error);
}
