// Still WebP files become the frames of one. Each replaces the last whole, and the first gives the metadata.
#include "codec/pages/joiner.h"
#include "codec/webp/chunks.h"

enum { FLAGS_SIZE = 10, START_SIZE = IP_RIFF_HEADER_SIZE + IP_WEBP_CHUNK_HEAD + FLAGS_SIZE };
enum { IS_ANIMATED = 2, HAS_ALPHA = 16 };

typedef struct animation {
    int width, height, flags;
    ip_bytes profile, closing; // whole chunks
    uint8_t start[START_SIZE];
} animation;

// A file as ip_encode writes it, whose chunks are in the standard's order.
typedef struct still {
    int width, height, flags;
    ip_bytes profile, picture, closing;
} still;

static void read_size(const ip_webp_chunk *chunk, still *page) {
    enum { SIDE_BITS = 14, SIDE_MASK = (1 << SIDE_BITS) - 1, LOSSY_SIZE_AT = 6 };
    const uint8_t *fields = chunk->content.data;
    if (strcmp(chunk->name, "VP8L") == 0) {
        uint32_t bits = ip_get_le32(fields + 1);
        page->width = (int)(bits & SIDE_MASK) + 1;
        page->height = (int)(bits >> SIDE_BITS & SIDE_MASK) + 1;
        page->flags |= bits >> 2 * SIDE_BITS & 1 ? HAS_ALPHA : 0;
    } else {
        page->width = (int)(ip_get_le16(fields + LOSSY_SIZE_AT) & SIDE_MASK);
        page->height = (int)(ip_get_le16(fields + LOSSY_SIZE_AT + 2) & SIDE_MASK);
    }
}

static still take_apart(ip_bytes file) {
    still page = {.closing = ip_bytes_from(file, IP_RIFF_HEADER_SIZE)};
    for (ip_webp_chunk chunk; !page.width && ip_webp_next_chunk(&page.closing, &chunk);) {
        const uint8_t *start = chunk.content.data - IP_WEBP_CHUNK_HEAD;
        ip_bytes whole = {start, (size_t)(page.closing.data - start)};
        if (strcmp(chunk.name, "VP8X") == 0) {
            page.flags = chunk.content.data[0];
        } else if (strcmp(chunk.name, "ICCP") == 0) {
            page.profile = whole;
        } else {
            page.picture = (ip_bytes){page.picture.size ? page.picture.data : start, page.picture.size + whole.size};
            if (strcmp(chunk.name, "ALPH") != 0)
                read_size(&chunk, &page);
        }
    }
    return page;
}

static bool keep(ip_bytes bytes, ip_arena *arena, ip_bytes *kept) {
    *kept = (ip_bytes){bytes.size ? ip_arena_copy(arena, bytes.data, bytes.size) : NULL, bytes.size};
    return kept->data || !kept->size;
}

static bool begin(ip_joiner *joiner, const still *first) {
    animation *self = joiner->state;
    self->width = first->width;
    self->height = first->height;
    self->flags = IS_ANIMATED | first->flags;
    uint8_t settings[] = {'A', 'N', 'I', 'M', 6, 0, 0, 0, /* a clear background */ 0, 0, 0, 0, /* loops */ 0, 0};
    ip_put_le16(settings + sizeof settings - 2, (uint32_t)ip_min(joiner->loops, UINT16_MAX));
    ip_text_add_bytes(&joiner->made, self->start, START_SIZE);
    if (first->profile.size)
        ip_text_add_bytes(&joiner->made, first->profile.data, first->profile.size);
    ip_text_add_bytes(&joiner->made, settings, sizeof settings);
    return keep(first->profile, &joiner->arena, &self->profile) && keep(first->closing, &joiner->arena, &self->closing);
}

static bool add(ip_joiner *joiner, const ip_encoded *file, int delay, ip_encoded *appended, ip_error *error) {
    enum { FRAME_FIELDS = 16, PLACE_SIZE = 6, LONGEST_DELAY = (1 << 24) - 1, IS_CLEARED = 1, REPLACES = 2 };
    animation *self = joiner->state;
    still page = take_apart(file->body);
    if (joiner->count == 0 && !begin(joiner, &page))
        return ip_fail_memory(error);
    if (!ip_bytes_equal(page.profile, self->profile))
        return ip_fail_input(error, "its pages have different colour profiles, and a WebP holds one; add srgb");
    // A smaller page stands in the top left corner, with nothing around it.
    self->flags |= page.width != self->width || page.height != self->height ? HAS_ALPHA : page.flags & HAS_ALPHA;
    self->width = ip_max(self->width, page.width);
    self->height = ip_max(self->height, page.height);

    uint8_t head[IP_WEBP_CHUNK_HEAD + FRAME_FIELDS] = "ANMF";
    uint8_t *at = ip_put_le32(head + 4, (uint32_t)(FRAME_FIELDS + page.picture.size)) + PLACE_SIZE;
    at = ip_put_le24(ip_put_le24(ip_put_le24(at, page.width - 1), page.height - 1), ip_min(delay, LONGEST_DELAY));
    *at = IS_CLEARED | REPLACES;
    ip_text_add_bytes(&joiner->made, head, sizeof head);
    *appended = (ip_encoded){ip_joiner_made(joiner), page.picture};
    return joiner->size + ip_encoded_size(appended) + self->closing.size < UINT32_MAX ||
           ip_fail_input(error, "the output is over WebP's limit of 4 GiB; TIFF holds it");
}

static bool finish(ip_joiner *joiner, ip_bytes *start, ip_error *error) {
    (void)error;
    animation *self = joiner->state;
    if (self->closing.size)
        ip_text_add_bytes(&joiner->made, self->closing.data, self->closing.size);
    uint8_t *at = ip_put_bytes(self->start, IP_LITERAL("RIFF"));
    at = ip_put_le32(at, (uint32_t)(joiner->size + self->closing.size - IP_WEBP_CHUNK_HEAD));
    at = ip_put_le32(ip_put_le32(ip_put_bytes(at, IP_LITERAL("WEBPVP8X")), FLAGS_SIZE), (uint32_t)self->flags);
    ip_put_le24(ip_put_le24(at, self->width - 1), self->height - 1);
    *start = (ip_bytes){self->start, START_SIZE};
    return true;
}

const ip_joining ip_webp_joining = {sizeof(animation), add, finish};
