#include "job/sink/payload.h"

#include "os/digest.h"
#include "os/files.h"

enum { BLOCK_BYTES = 64 << 10 };

ip_payload ip_payload_slice(const ip_payload *payload, uint64_t offset, size_t size) {
    ip_item whole = payload->range.size ? payload->range : (ip_item){-1, .memory = payload->memory.body.data};
    return ip_payload_of(ip_item_slice(whole, offset, size));
}

static bool visit_range(const ip_item *range, ip_block_visitor *visit, void *user) {
    uint8_t block[BLOCK_BYTES];
    for (size_t done = 0; done < range->size; done += sizeof block) {
        ip_bytes bytes = {block, ip_min_size(range->size - done, sizeof block)};
        if (!ip_read_at(range->descriptor, block, bytes.size, range->offset + done) || !visit(user, bytes))
            return false;
    }
    return true;
}

bool ip_payload_visit(const ip_payload *payload, ip_block_visitor *visit, void *user) {
    const ip_bytes parts[] = {payload->memory.head, payload->memory.body, payload->memory.tail};
    for (size_t i = 0; i < IP_COUNT_OF(parts); i++)
        if (parts[i].size && !visit(user, parts[i]))
            return false;
    return visit_range(&payload->range, visit, user);
}

static bool write_block(void *descriptor, ip_bytes block) {
    return ip_write_parts(*(int *)descriptor, &block, 1);
}

bool ip_payload_write(const ip_payload *payload, int descriptor) {
    const ip_encoded *memory = &payload->memory;
    return ip_write_parts(descriptor, (ip_bytes[]){memory->head, memory->body, memory->tail}, 3) &&
           visit_range(&payload->range, write_block, &descriptor);
}

static bool write_block_at(void *user, ip_bytes block) {
    ip_item *place = user;
    place->offset += block.size;
    return ip_write_at(place->descriptor, block, place->offset - block.size);
}

bool ip_payload_write_at(const ip_payload *payload, int descriptor, uint64_t offset) {
    return ip_payload_visit(payload, write_block_at, &(ip_item){descriptor, offset});
}

static bool digest_block(void *user, ip_bytes block) {
    uint64_t *digest = user;
    *digest = ip_add_to_digest(*digest, block.data, block.size);
    return true;
}

bool ip_payload_digest(const ip_payload *payload, uint64_t *digest) {
    *digest = ip_digest_parts(NULL, 0);
    return ip_payload_visit(payload, digest_block, digest);
}
