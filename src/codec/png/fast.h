// The layout and the rules of the `fast` encoder, which both devices follow.
//
// Every row is filtered with Paeth. The filtered stream, type bytes included, is cut into strips without regard to
// rows. A strip becomes one IDAT chunk, so strips share neither bits nor a CRC. Within a strip, a group of 16 zeros is
// part of a run, any other group is literals, and a run ends with its span of 16 groups. In a strip that has many of
// them, five or more bytes of a group that each equal the one before are a repeat: a match, too.
#pragma once

#include "codec/png/format.h"
#include "core/image.h"

enum {
    IP_PNG_GROUP = 16,
    IP_PNG_SPAN_GROUPS = 16,
    IP_PNG_SPAN = IP_PNG_GROUP * IP_PNG_SPAN_GROUPS,
    IP_PNG_STRIP_SPANS = 512,
    IP_PNG_STRIP = IP_PNG_SPAN * IP_PNG_STRIP_SPANS,
    IP_PNG_FLAT_SPAN = 0xFFFF, // a span's zero groups are a mask, the first group in bit 0
    IP_PNG_SHORTEST_REPEAT = 5,
    IP_PNG_SAMPLED_GROUPS = 512,
    IP_PNG_STORED_BLOCK = 32768,
    IP_PNG_STORED_HEAD = 5,
    IP_PNG_OPENING_BYTES = IP_PNG_CHUNK_OVERHEAD + 2, // a chunk with the zlib header
    IP_PNG_CLOSING_BYTES = IP_PNG_CHUNK_OVERHEAD + 6, // a chunk with an empty last block and the Adler-32
};

IP_SHARED size_t ip_png_stream_bytes(ip_shape shape) {
    return ((size_t)ip_row_bytes(shape) + 1) * (size_t)shape.height;
}

IP_SHARED size_t ip_png_strip_count(size_t stream_bytes) {
    return ip_divide_up(stream_bytes, IP_PNG_STRIP);
}

IP_SHARED int ip_png_strip_bytes(size_t stream_bytes, size_t strip) {
    return (int)ip_min_size(IP_PNG_STRIP, stream_bytes - strip * IP_PNG_STRIP);
}

// A strip that would be coded in more bytes than this is stored.
IP_SHARED size_t ip_png_stored_bytes(size_t bytes) {
    return bytes + IP_PNG_STORED_HEAD * ip_divide_up(bytes, IP_PNG_STORED_BLOCK);
}

IP_SHARED size_t ip_png_body_bound(size_t stream_bytes) {
    return IP_PNG_OPENING_BYTES + ip_png_stored_bytes(stream_bytes) +
           IP_PNG_CHUNK_OVERHEAD * ip_png_strip_count(stream_bytes) + IP_PNG_CLOSING_BYTES;
}

IP_SHARED void ip_png_put_stored_head(uint8_t *head, int bytes) {
    head[0] = 0;
    for (int i = 0; i < 2; i++) {
        head[1 + i] = (uint8_t)(bytes >> 8 * i);
        head[3 + i] = (uint8_t)(~bytes >> 8 * i);
    }
}

IP_SHARED int ip_png_lowest_bit(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __ffs((int)bits) - 1;
#else
    return __builtin_ctz(bits);
#endif
}

// How many bits are set in a row from `first` on: the groups of a run, or the bytes of a repeat.
IP_SHARED int ip_png_stretch_length(uint32_t mask, int first) {
    return ip_png_lowest_bit(~(mask >> first));
}

IP_SHARED uint32_t ip_png_stretch_starts(uint32_t mask) {
    return mask & ~(mask << 1);
}

// Bit i of `equal` says that byte i equals the one before, for up to four groups. Returns the bytes of the repeats.
IP_SHARED uint64_t ip_png_repeated_bytes(uint64_t equal) {
    equal &= 0xFFFEFFFEFFFEFFFE;
    uint64_t two = equal & equal >> 1, five = two & two >> 2 & equal >> 4, widened = five | five << 1;
    return widened | widened << 2 | five << 4;
}

// Counting every literal would take the CPU longer than all the rest, so one literal group in this many is counted.
IP_SHARED int ip_png_sampling_step(int literal_groups) {
    int step = 1;
    while (literal_groups > step * IP_PNG_SAMPLED_GROUPS)
        step *= 2;
    return step;
}

// The mask of a span's groups that are counted. The hash keeps them from lining up with the image's columns.
IP_SHARED uint32_t ip_png_sampled_groups(int span, int step, uint32_t zero_groups, int strip_bytes) {
    uint32_t every_step = 0xFFFFU / ((1U << step) - 1);
    uint32_t shift = ((uint32_t)span * 0x9E3779B1U >> 28) & (uint32_t)(step - 1);
    int whole_groups = ip_min(IP_PNG_SPAN_GROUPS, strip_bytes / IP_PNG_GROUP - span * IP_PNG_SPAN_GROUPS);
    return (every_step << shift) & ~zero_groups & ((1U << whole_groups) - 1);
}

// Repeats make packing slower, so they must be common. The sample's bytes are counted without zeros, which are cheap.
IP_SHARED bool ip_png_repeats_pay(int repeated_bytes, int step, int literal_groups) {
    return repeated_bytes * step * 24 > literal_groups * IP_PNG_GROUP;
}

// Adler-32 is two sums, so strips can add their shares in any order. `sum` is of a strip's bytes, and `weighted` counts
// each byte as often as it is far from the strip's end.
typedef struct ip_adler_share {
    uint64_t sum, weighted;
} ip_adler_share;

IP_SHARED ip_adler_share ip_adler_share_of(uint64_t sum, uint64_t weighted, size_t bytes_after) {
    ip_adler_share share = {sum % IP_ADLER_MODULUS,
                            (weighted + sum * (bytes_after % IP_ADLER_MODULUS)) % IP_ADLER_MODULUS};
    return share;
}

// The contents of the first and the last chunk.
IP_SHARED void ip_png_put_opening(uint8_t *content) {
    content[0] = 0x78;
    content[1] = 0x01;
}

IP_SHARED void ip_png_put_closing(uint8_t *content, ip_adler_share total, size_t stream_bytes) {
    content[0] = 0x03;
    content[1] = 0x00;
    uint64_t low = (1 + total.sum) % IP_ADLER_MODULUS, high = (stream_bytes + total.weighted) % IP_ADLER_MODULUS;
    ip_png_put_number(content + 2, (uint32_t)(high << 16 | low));
}
