// The `fast` encoder on the CPU. fast.h has its rules.
#pragma once

#include "codec/codec.h"
#include "codec/png/huffman.h"

enum {
    // Before the encoder sees that a strip is better stored, it may have written the longest code for every byte.
    IP_PNG_STRIP_OVERHEAD = IP_PNG_CHUNK_OVERHEAD + 4 * IP_PNG_HEADER_WORDS + 64,
};

static inline size_t ip_png_packing_room(size_t strip_bytes) {
    return strip_bytes * IP_PNG_LONGEST_CODE / 8 + IP_PNG_STRIP_OVERHEAD;
}

// One thread's work in hand.
typedef struct ip_png_strip {
    uint8_t *residuals; // aligned, with a span to spare
    int size;
    uint16_t zero_groups[IP_PNG_STRIP_SPANS];
    ip_png_census census;
    ip_png_code code;
} ip_png_strip;

// Fills `strip` from the `strip->size` bytes that start at `offset` in the image's filtered stream.
typedef void ip_png_strip_preparer(const ip_image *image, size_t offset, ip_png_strip *strip);
IP_DECLARE_VARIANTS(ip_png_strip_preparer, ip_png_prepare_strip);

// Writes the strip as a Huffman block, and an empty stored block to end on a byte. Returns their size.
typedef size_t ip_png_strip_packer(const ip_png_strip *strip, uint8_t *target);
IP_DECLARE_VARIANTS(ip_png_strip_packer, ip_png_pack_strip);

// The IDAT chunks.
bool ip_png_encode_fast(const ip_image *image, const ip_encode_options *options, ip_arena *arena, ip_bytes *body,
                        ip_error *error);
