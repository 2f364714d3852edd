#include "codec/heif/items.h"

typedef struct reader {
    ip_bytes rest;
    bool failed;
} reader;

static uint64_t take(reader *from, size_t size) {
    uint64_t number = 0;
    from->failed |= size > from->rest.size;
    for (size_t i = 0; !from->failed && i < size; i++)
        number = number << 8 | from->rest.data[i];
    from->rest = from->failed ? (ip_bytes){0} : ip_bytes_from(from->rest, size);
    return number;
}

// In `iloc`, whose numbers have the sizes that its start gives.
static bool locate(ip_bytes file, ip_bytes children, uint64_t id, ip_heif_block *block) {
    enum { IN_FILE = 0, IN_IDAT = 1 };
    reader from = {ip_box_content(children, "iloc")};
    uint64_t version = take(&from, IP_BOX_VERSION_SIZE) >> 24, sizes = take(&from, 2);
    size_t offset_size = sizes >> 12, length_size = sizes >> 8 & 15, base_size = sizes >> 4 & 15;
    size_t index_size = version ? sizes & 15 : 0, id_size = version < 2 ? 2 : 4;
    for (uint64_t items = take(&from, id_size); items && !from.failed; items--) {
        uint64_t found = take(&from, id_size), place = version ? take(&from, 2) & 15 : IN_FILE;
        uint64_t other_file = take(&from, 2), base = take(&from, base_size), pieces = take(&from, 2);
        if (found != id) {
            take(&from, pieces * (index_size + offset_size + length_size));
            continue;
        }
        take(&from, index_size);
        uint64_t offset = base + take(&from, offset_size);
        block->length = (ip_bytes){from.rest.data, length_size};
        uint64_t length = take(&from, length_size);
        ip_bytes holder = place == IN_IDAT ? ip_box_content(children, "idat") : file;
        if (from.failed || pieces != 1 || other_file || place > IN_IDAT || !length ||
            !ip_bytes_hold(holder, offset, length))
            return false;
        block->content = (ip_bytes){holder.data + offset, length};
        return true;
    }
    return false;
}

bool ip_heif_find_blocks(ip_bytes file, ip_bytes children, ip_heif_blocks *blocks) {
    blocks->count = 0;
    reader list = {ip_box_content(children, "iinf")};
    take(&list, take(&list, IP_BOX_VERSION_SIZE) >> 24 ? 4 : 2);
    for (ip_box entry; ip_next_box(&list.rest, &entry);) {
        reader from = {entry.content};
        uint64_t version = take(&from, IP_BOX_VERSION_SIZE) >> 24, id = take(&from, version < 3 ? 2 : 4);
        take(&from, 2);
        ip_heif_block block = {ip_bytes_match(from.rest, 0, IP_LITERAL("Exif")), from.rest.data};
        if (version >= 2 && !block.is_exif && !ip_bytes_match(from.rest, 0, IP_LITERAL("mime")) &&
            !ip_bytes_match(from.rest, 0, IP_LITERAL("uri ")))
            continue;
        if (version < 2 || blocks->count == IP_HEIF_MOST_BLOCKS || !locate(file, children, id, &block))
            return false;
        blocks->list[blocks->count++] = block;
    }
    return true;
}
