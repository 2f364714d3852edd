// Integers and byte ranges as files hold them. A writer returns the position after what it wrote.
#pragma once

#include "core/portable.h"

#include <string.h>

// A string literal, which may hold NULs, without its final one.
#define IP_LITERAL(text) ((ip_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static inline uint32_t ip_get_be16(const uint8_t *at) {
    return (uint32_t)at[0] << 8 | at[1];
}

static inline uint32_t ip_get_be32(const uint8_t *at) {
    return ip_get_be16(at) << 16 | ip_get_be16(at + 2);
}

static inline uint32_t ip_get_le16(const uint8_t *at) {
    return (uint32_t)at[1] << 8 | at[0];
}

static inline uint32_t ip_get_le24(const uint8_t *at) {
    return (uint32_t)at[2] << 16 | ip_get_le16(at);
}

static inline uint32_t ip_get_le32(const uint8_t *at) {
    return ip_get_le16(at + 2) << 16 | ip_get_le16(at);
}

static inline uint8_t *ip_put_be16(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)(value >> 8);
    at[1] = (uint8_t)value;
    return at + 2;
}

static inline uint8_t *ip_put_be32(uint8_t *at, uint32_t value) {
    return ip_put_be16(ip_put_be16(at, value >> 16), value);
}

static inline uint8_t *ip_put_le16(uint8_t *at, uint32_t value) {
    at[0] = (uint8_t)value;
    at[1] = (uint8_t)(value >> 8);
    return at + 2;
}

static inline uint8_t *ip_put_le24(uint8_t *at, uint32_t value) {
    *ip_put_le16(at, value) = (uint8_t)(value >> 16);
    return at + 3;
}

static inline uint8_t *ip_put_le32(uint8_t *at, uint32_t value) {
    return ip_put_le16(ip_put_le16(at, value), value >> 16);
}

static inline uint8_t *ip_put_bytes(uint8_t *at, ip_bytes bytes) {
    if (bytes.size)
        memcpy(at, bytes.data, bytes.size);
    return at + bytes.size;
}

// Whether `size` bytes from `offset` lie inside, whatever numbers a file claims.
static inline bool ip_bytes_hold(ip_bytes bytes, uint64_t offset, uint64_t size) {
    return offset <= bytes.size && size <= bytes.size - offset;
}

static inline bool ip_bytes_match(ip_bytes bytes, size_t offset, ip_bytes expected) {
    return ip_bytes_hold(bytes, offset, expected.size) &&
           memcmp(bytes.data + offset, expected.data, expected.size) == 0;
}

static inline bool ip_bytes_equal(ip_bytes a, ip_bytes b) {
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

// Where `wanted` next stands at or after `offset`, which is at most the size; the size when it does not.
static inline size_t ip_bytes_find(ip_bytes bytes, size_t offset, ip_bytes wanted) {
    const void *found =
        offset < bytes.size ? memmem(bytes.data + offset, bytes.size - offset, wanted.data, wanted.size) : NULL;
    return found ? (size_t)((const uint8_t *)found - bytes.data) : bytes.size;
}

static inline ip_bytes ip_bytes_of(const char *text) {
    ip_bytes bytes = {(const uint8_t *)text, strlen(text)};
    return bytes;
}

static inline bool ip_bytes_contain(ip_bytes bytes, ip_bytes wanted) {
    return bytes.size && memmem(bytes.data, bytes.size, wanted.data, wanted.size);
}

// `offset` is at most the size.
static inline ip_bytes ip_bytes_from(ip_bytes bytes, size_t offset) {
    return (ip_bytes){bytes.data + offset, bytes.size - offset};
}

// round(255 * value / maximum), for a maximum of up to 2^32 - 1. For 65535 that is round(value / 257).
static inline uint8_t ip_scale_to_byte(uint32_t value, uint32_t maximum) {
    return (uint8_t)((510 * (uint64_t)value + maximum) / (2 * (uint64_t)maximum));
}
