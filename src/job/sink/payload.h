// The bytes of an output: in memory, or in a file where they would be too many for that. Failures leave errno.
#pragma once

#include "engine/feed.h"

// One of the two is empty. Zeroed, both are.
typedef struct ip_payload {
    ip_encoded memory;
    ip_item range; // of a file
} ip_payload;

static inline ip_payload ip_payload_of(ip_item item) {
    return item.descriptor < 0 ? (ip_payload){.memory.body = {item.memory, item.size}} : (ip_payload){.range = item};
}

static inline size_t ip_payload_size(const ip_payload *payload) {
    return ip_encoded_size(&payload->memory) + payload->range.size;
}

// Of one that came from an item.
ip_payload ip_payload_slice(const ip_payload *payload, uint64_t offset, size_t size);

// Shows all the bytes in turn, until the visitor returns false.
typedef bool ip_block_visitor(void *user, ip_bytes block);
bool ip_payload_visit(const ip_payload *payload, ip_block_visitor *visit, void *user);

bool ip_payload_write(const ip_payload *payload, int descriptor);
bool ip_payload_write_at(const ip_payload *payload, int descriptor, uint64_t offset);
bool ip_payload_digest(const ip_payload *payload, uint64_t *digest);
