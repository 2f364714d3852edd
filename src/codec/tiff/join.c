// TIFF files become the pages of one. The pixels come first and without gaps, as ImageJ expects of a stack. The
// directories come last, when it is known whether they need BigTIFF's offsets.
#include "codec/metadata/directory_copy.h"
#include "codec/metadata/tiff_tags.h"
#include "codec/pages/joiner.h"

enum { START_SIZE = 16, DEEPEST = 2 };

typedef struct page {
    ip_directory directory; // in a copy of all that stood before the pixels
    uint64_t pixels_at;
    struct page *next;
} page;

typedef struct book {
    page *first, *last;
    uint8_t start[START_SIZE];
} book;

static bool holds_offsets(uint32_t tag) {
    return tag == IP_TAG_STRIP_OFFSETS || tag == IP_TAG_TILE_OFFSETS;
}

static bool add(ip_joiner *joiner, const ip_encoded *file, int delay, ip_encoded *appended, ip_error *error) {
    (void)delay;
    book *self = joiner->state;
    ip_bytes front = file->head.size ? file->head : file->body;
    ip_directory found;
    if (!ip_directory_first(front, &found) || (self->first && found.big_endian != self->first->directory.big_endian))
        return ip_fail_input(error, "its pages do not fit into one TIFF");
    front.size = ip_directory_link_at(&found) + 4;
    found.block = (ip_bytes){ip_arena_copy(&joiner->arena, front.data, front.size), front.size};
    appended->head = (ip_bytes){self->start, self->first ? 0 : START_SIZE};
    appended->body = file->head.size ? file->body : ip_bytes_from(file->body, front.size);
    page *added = ip_arena_copy(&joiner->arena, &(page){found, joiner->size + appended->head.size}, sizeof(page));
    if (!found.block.data || !added)
        return ip_fail_memory(error);
    *(self->last ? &self->last->next : &self->first) = added;
    self->last = added;
    return true;
}

typedef struct writer {
    ip_joiner *joiner;
    const page *page;
    bool big_endian;
    size_t width; // of an offset
    size_t limit; // on what is made for this page, whose values may overlap each other
} writer;

static uint8_t *put(const writer *self, uint8_t *at, size_t size, uint64_t value) {
    for (size_t i = 0; i < size; i++)
        at[self->big_endian ? size - 1 - i : i] = (uint8_t)(value >> 8 * i);
    return at + size;
}

static void append(const writer *self, size_t size, uint64_t value) {
    uint8_t bytes[sizeof value];
    put(self, bytes, sizeof bytes, value);
    ip_text_add_bytes(&self->joiner->made, self->big_endian ? bytes + sizeof bytes - size : bytes, size);
}

// Of what is made next, which must be even.
static uint64_t next_offset(const writer *self) {
    ip_text *made = &self->joiner->made;
    ip_text_add_bytes(made, "", (self->joiner->size + made->length) % 2);
    return self->joiner->size + made->length;
}

static uint8_t *made_at(const writer *self, uint64_t offset) {
    return (uint8_t *)self->joiner->made.data + (offset - self->joiner->size);
}

static bool is_going_well(const writer *self) {
    return !self->joiner->made.failed && self->joiner->made.length <= self->limit;
}

static bool is_copied(const writer *self, const ip_directory *source, int index, int depth, ip_entry *entry) {
    ip_directory child;
    if (!ip_directory_entry(source, index, entry))
        return false;
    if (ip_tag_points_to_directory(entry->tag))
        return depth < DEEPEST && ip_directory_child(source, entry->tag, &child);
    return depth > 0 || self->joiner->is_whole || !ip_tiff_tells_of_all_pages(source, entry->tag);
}

static uint64_t write_directory(const writer *self, const ip_directory *source, int depth);

// Appends the value, and fills in the entry at `entry_at`. NOLINTNEXTLINE(misc-no-recursion)
static void write_entry(const writer *self, const ip_directory *source, ip_entry entry, int depth, uint64_t entry_at) {
    ip_text *made = &self->joiner->made;
    uint32_t offset_type = self->width == 8 ? IP_TIFF_LONG8 : IP_TIFF_LONG;
    uint64_t value_at = next_offset(self);
    ip_directory child;
    if (ip_tag_points_to_directory(entry.tag) && ip_directory_child(source, entry.tag, &child)) {
        uint64_t child_at = write_directory(self, &child, depth + 1);
        value_at = next_offset(self);
        append(self, self->width, child_at);
        entry = (ip_entry){entry.tag, offset_type, 1};
    } else if (depth == 0 && holds_offsets(entry.tag)) {
        for (size_t i = 0; i < entry.count; i++)
            append(self, self->width, self->page->pixels_at + ip_entry_integer(source, &entry, i) - source->block.size);
        entry.type = offset_type;
    } else {
        ip_text_add_bytes(made, source->block.data + entry.value_at, entry.value_size);
        if (entry.tag == IP_TAG_MAKER_NOTE && !made->failed && entry.value_size > self->width)
            ip_relocate_maker_note(source, &entry, made_at(self, value_at), value_at);
    }
    if (made->failed)
        return;
    size_t size = self->joiner->size + made->length - value_at;
    uint8_t *at = put(self, put(self, made_at(self, entry_at), 2, entry.tag), 2, entry.type);
    at = put(self, at, self->width, entry.count);
    if (size > self->width) {
        put(self, at, self->width, value_at);
    } else {
        memcpy(at, made_at(self, value_at), size);
        made->length -= size;
    }
}

static size_t count_size(const writer *self) {
    return self->width == 8 ? 8 : 2;
}

static size_t entry_size(const writer *self) {
    return 4 + 2 * self->width;
}

static size_t count_entries(const writer *self, const ip_directory *source, int depth) {
    size_t count = 0;
    ip_entry entry;
    for (int index = 0; index < source->count; index++)
        count += is_copied(self, source, index, depth, &entry);
    return count;
}

// Returns its offset. NOLINTNEXTLINE(misc-no-recursion): no deeper than DEEPEST
static uint64_t write_directory(const writer *self, const ip_directory *source, int depth) {
    size_t count = count_entries(self, source, depth);
    uint64_t start = next_offset(self), entry_at = start + count_size(self);
    append(self, count_size(self), count);
    for (size_t size = 0; size < count * entry_size(self) + self->width; size += 4)
        append(self, 4, 0);
    ip_entry entry;
    for (int index = 0; index < source->count && is_going_well(self); index++) {
        if (is_copied(self, source, index, depth, &entry)) {
            write_entry(self, source, entry, depth, entry_at);
            entry_at += entry_size(self);
        }
    }
    return start;
}

static bool write_pages(ip_joiner *joiner, size_t width, ip_error *error) {
    enum { CLASSIC = 42, BIG = 43, MOST_GROWTH = 4 };
    book *all = joiner->state;
    writer self = {joiner, all->first, all->first->directory.big_endian, width};
    uint8_t *at = ip_put_bytes(all->start, (ip_bytes){all->first->directory.block.data, 2});
    at = put(&self, at, 2, width == 8 ? BIG : CLASSIC);
    at = width == 8 ? put(&self, put(&self, at, 2, width), 2, 0) : at;
    ip_text_clear(&joiner->made);
    for (uint64_t link_at = 0; self.page; self.page = self.page->next) {
        const ip_directory *source = &self.page->directory;
        self.limit = joiner->made.length + MOST_GROWTH * source->block.size;
        uint64_t start = write_directory(&self, source, 0);
        if (!is_going_well(&self))
            return joiner->made.failed
                       ? ip_fail_memory(error)
                       : ip_fail_input(error, "its EXIF's values overlap; give it up with --metadata color");
        put(&self, link_at ? made_at(&self, link_at) : at, width, start);
        link_at = start + count_size(&self) + count_entries(&self, source, 0) * entry_size(&self);
    }
    return true;
}

static bool finish(ip_joiner *joiner, ip_bytes *start, ip_error *error) {
    *start = (ip_bytes){((book *)joiner->state)->start, START_SIZE};
    return write_pages(joiner, 4, error) &&
           (joiner->size + joiner->made.length <= UINT32_MAX || write_pages(joiner, 8, error));
}

const ip_joining ip_tiff_joining = {sizeof(book), add, finish};
