#include "codec/heif/boxes.h"

#include "codec/bytes.h"

enum { BOX_HEAD = 8, LARGE_BOX_HEAD = 16, VERSION_SIZE = 4, TO_THE_END = 0, LARGE = 1 };

typedef struct box {
    ip_bytes whole, content;
} box;

static bool next_box(ip_bytes *rest, box *found) {
    if (rest->size < BOX_HEAD)
        return false;
    uint64_t size = ip_get_be32(rest->data), head = BOX_HEAD;
    if (size == LARGE && rest->size >= LARGE_BOX_HEAD) {
        size = (uint64_t)ip_get_be32(rest->data + 8) << 32 | ip_get_be32(rest->data + 12);
        head = LARGE_BOX_HEAD;
    } else if (size == TO_THE_END) {
        size = rest->size;
    }
    if (size < head || size > rest->size)
        return false;
    *found = (box){{rest->data, size}, {rest->data + head, size - head}};
    *rest = ip_bytes_from(*rest, size);
    return true;
}

static bool is(box found, const char *type) {
    return ip_bytes_match(found.whole, 4, ip_bytes_of(type));
}

// Empty when there is none.
static ip_bytes content_of(ip_bytes rest, const char *type) {
    for (box found; next_box(&rest, &found);)
        if (is(found, type))
            return found.content;
    return (ip_bytes){0};
}

static ip_bytes after_version(ip_bytes content) {
    return content.size < VERSION_SIZE ? (ip_bytes){0} : ip_bytes_from(content, VERSION_SIZE);
}

static ip_bytes children_of_meta(ip_bytes meta) {
    return after_version(content_of(meta, "meta"));
}

static ip_bytes properties_of(ip_bytes children) {
    return content_of(content_of(children, "iprp"), "ipco");
}

// AV1's name for it, and HEVC's.
static bool names_alpha(ip_bytes kind) {
    enum { LONGEST_NAME = 64 };
    kind.size = ip_min_size(kind.size, LONGEST_NAME);
    return ip_bytes_contain(kind, IP_LITERAL("auxiliary:alpha")) || ip_bytes_contain(kind, IP_LITERAL("auxid:1\0"));
}

// A picture that accompanies another names its kind in a property.
static void find_other_pictures(ip_bytes children, ip_heif_boxes *boxes) {
    boxes->notes |= ip_bytes_contain(content_of(children, "iinf"), IP_LITERAL("\0\0tmap")) ? IP_NOTE_GAIN_MAP : 0;
    ip_bytes rest = properties_of(children);
    for (box found; next_box(&rest, &found);) {
        if (!is(found, "auxC"))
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
    ip_bytes rest = properties_of(children);
    for (box found; next_box(&rest, &found);) {
        ip_bytes fields = found.content;
        configurations += is(found, "av1C") || is(found, "hvcC");
        gray += is(found, "av1C") && fields.size > AV1_FLAGS_AT && (fields.data[AV1_FLAGS_AT] & AV1_MONOCHROME);
        gray += is(found, "hvcC") && fields.size > HEVC_CHROMA_AT && (fields.data[HEVC_CHROMA_AT] & 3) == 0;
    }
    return gray > 0 && gray == configurations;
}

ip_heif_boxes ip_heif_survey(ip_bytes file) {
    ip_heif_boxes boxes = {0};
    ip_bytes rest = file;
    for (box found; next_box(&rest, &found);) {
        if (is(found, "moov") || is(found, "mpvd")) // an animation, or a motion photo's video
            boxes.notes |= IP_NOTE_FIRST_FRAME;
        if (is(found, "meta") && !boxes.meta.size)
            boxes.meta = found.whole;
        boxes.is_compact |= is(found, "mini");
        boxes.is_whole |= is(found, "mdat") || is(found, "mini");
    }
    ip_bytes children = children_of_meta(boxes.meta);
    boxes.is_whole |= content_of(children, "idat").size > 0;
    // Phones append data that is no box.
    if (ip_bytes_match(rest, 4, IP_LITERAL("mdat")) || ip_bytes_match(rest, 4, IP_LITERAL("meta")))
        boxes.is_whole = false;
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
static uint8_t *open_box(restater *self, box old, size_t kept) {
    uint8_t *start = self->at;
    self->at = ip_put_bytes(start + 4, (ip_bytes){old.whole.data + 4, 4});
    self->at = ip_put_bytes(self->at, (ip_bytes){old.content.data, ip_min_size(kept, old.content.size)});
    return start;
}

static void close_box(const restater *self, uint8_t *start) {
    ip_put_be32(start, (uint32_t)(self->at - start));
}

static void put_reference(restater *self, box reference, size_t id_size) {
    size_t targets_at = id_size + 2;
    ip_bytes fields = reference.content;
    size_t count = fields.size >= targets_at ? ip_get_be16(fields.data + id_size) : 0;
    if (count < 2 || !ip_bytes_hold(fields, targets_at, count * id_size) ||
        !(is(reference, "auxl") || is(reference, "cdsc") || is(reference, "thmb"))) {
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
    return associations.size < VERSION_SIZE + COUNT_SIZE ? (ip_bytes){0}
                                                         : ip_bytes_from(associations, VERSION_SIZE + COUNT_SIZE);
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

static void describe_item(const box properties[MOST_PROPERTIES], links all, item *described) {
    *described = (item){.is_alpha = false};
    for (size_t at = 0; at < all.places.size; at += all.place_size) {
        uint32_t place = get_number(all.places.data + at, all.place_size) & ((1U << (8 * all.place_size - 1)) - 1);
        box property = properties[place < MOST_PROPERTIES ? place : 0];
        if (is(property, "ispe"))
            described->size = property.content;
        described->is_alpha |= is(property, "auxC") && names_alpha(property.content);
        if (is(property, "clap") || is(property, "irot") || is(property, "imir")) {
            memcpy(described->moves + described->moves_size, all.places.data + at, all.place_size);
            described->moves_size += all.place_size;
        }
    }
}

static void put_associations(restater *self, box associations) {
    box properties[MOST_PROPERTIES] = {0};
    ip_bytes rest = properties_of(self->children);
    for (size_t place = 1; place < MOST_PROPERTIES && next_box(&rest, &properties[place]);)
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

static void put_child(restater *self, box child) {
    bool holds_references = is(child, "iref");
    if (!holds_references && !is(child, "iprp")) {
        self->at = ip_put_bytes(self->at, child.whole);
        return;
    }
    uint8_t *start = open_box(self, child, holds_references ? VERSION_SIZE : 0);
    ip_bytes rest = holds_references ? after_version(child.content) : child.content;
    for (box found; next_box(&rest, &found);) {
        if (holds_references)
            put_reference(self, found, id_size_in(child.content));
        else if (is(found, "ipma") && self->association_boxes++ < MOST_ASSOCIATION_BOXES)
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
    for (box found; next_box(&rest, &found);)
        if (ip_get_be32(found.whole.data) == TO_THE_END)
            ip_put_be32(copy + (found.whole.data - file->data), (uint32_t)found.whole.size);
    *file = (ip_bytes){copy, boxes->end + meta.size};
    return true;
}

bool ip_heif_restate(ip_bytes *file, const ip_heif_boxes *boxes, ip_arena *arena, ip_error *error) {
    restater self = {.children = children_of_meta(boxes->meta)};
    ip_bytes primary = content_of(self.children, "pitm"), rest = boxes->meta;
    box meta;
    if (!ip_bytes_hold(primary, VERSION_SIZE, id_size_in(primary)) || file->size > UINT32_MAX ||
        !next_box(&rest, &meta))
        return true;
    self.primary = get_number(primary.data + VERSION_SIZE, id_size_in(primary));
    self.at = ip_arena_take(arena, meta.whole.size + MOST_ALPHAS * sizeof(item));
    if (!self.at)
        return ip_fail_memory(error);
    uint8_t *start = open_box(&self, meta, VERSION_SIZE);
    rest = self.children;
    for (box child; next_box(&rest, &child);)
        put_child(&self, child);
    close_box(&self, start);
    return !self.differs || append_meta(file, boxes, (ip_bytes){start, (size_t)(self.at - start)}, arena, error);
}
