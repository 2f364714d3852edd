// Look-up tables for Huffman codes. A `window` is the next 32 bits of the stream, the first of them in the top bit.
#pragma once

#include "codec/jpeg/frame.h"

enum {
    IP_LOOKUP_BITS = 10,
    IP_LOOKUP_SIZE = 1 << IP_LOOKUP_BITS,
    // The longest codes lie at the top of the code space. The second look-up covers the 16-bit values from here on.
    IP_FIRST_TAIL_CODE = (1 << IP_JPEG_LONGEST_CODE) - IP_LOOKUP_SIZE,
    IP_END_OF_BLOCK = 64, // as an advance
    IP_INVALID_CODE = 65, // likewise
};

// What a symbol does, in 16 bits: it takes `length` bits, of which the last `size` are its value, and passes `advance`
// coefficients. A DC symbol passes one.
IP_SHARED uint32_t ip_make_step(uint32_t length, uint32_t size, uint32_t advance) {
    return length | size << 5 | advance << 9;
}

IP_SHARED uint32_t ip_step_length(uint32_t step) {
    return step & 31;
}

IP_SHARED uint32_t ip_step_size(uint32_t step) {
    return step >> 5 & 15;
}

IP_SHARED uint32_t ip_step_advance(uint32_t step) {
    return step >> 9;
}

// Sizes that no 8-bit picture needs count as invalid.
IP_SHARED uint32_t ip_step_of_symbol(uint32_t symbol, uint32_t code_length, int code_class) {
    uint32_t run = symbol >> 4, size = symbol & 15;
    if (code_class == IP_JPEG_AC && symbol == 0)
        return ip_make_step(code_length, 0, IP_END_OF_BLOCK);
    bool valid = code_class == IP_JPEG_DC ? symbol <= 11 : size <= 10 && (size > 0 || run == 15);
    return valid ? ip_make_step(code_length + size, size, run + 1) : ip_make_step(code_length, 0, IP_INVALID_CODE);
}

// A code in the form that answers for any bits. Entry i is about the codes of i + 1 bits.
typedef struct ip_canonical_code {
    uint32_t limit[IP_JPEG_LONGEST_CODE]; // they and all shorter ones lie below this, when filled up to 16 bits
    int32_t rank_offset[IP_JPEG_LONGEST_CODE];
    uint16_t steps[256]; // by rank
} ip_canonical_code;

typedef struct ip_code_table {
    uint16_t head[IP_LOOKUP_SIZE]; // by the first bits; 0 when the code is longer
    uint16_t tail[IP_LOOKUP_SIZE];
    ip_canonical_code canonical;
} ip_code_table;

// Fills in what concerns the codes of one length. `counts` is the table as a file has it.
IP_SHARED void ip_describe_codes(ip_canonical_code *code, const uint8_t *counts, int length) {
    int32_t first = 0, rank = 0;
    for (int shorter = 1; shorter < length; shorter++) {
        first = (first + counts[shorter - 1]) * 2;
        rank += counts[shorter - 1];
    }
    code->limit[length - 1] = (uint32_t)(first + counts[length - 1]) << (IP_JPEG_LONGEST_CODE - length);
    code->rank_offset[length - 1] = rank - first;
}

IP_SHARED void ip_describe_symbol(ip_canonical_code *code, const uint8_t *counts, int code_class, int rank) {
    int length = 0, passed = 0;
    while (length < IP_JPEG_LONGEST_CODE && passed <= rank)
        passed += counts[length++];
    uint32_t step = 0;
    if (rank < passed)
        step = ip_step_of_symbol(counts[IP_JPEG_LONGEST_CODE + rank], (uint32_t)length, code_class);
    code->steps[rank] = (uint16_t)step;
}

IP_SHARED uint32_t ip_search_code(const ip_canonical_code *code, uint32_t sixteen_bits) {
    if (sixteen_bits >= code->limit[IP_JPEG_LONGEST_CODE - 1])
        return ip_make_step(IP_JPEG_LONGEST_CODE, 0, IP_INVALID_CODE);
    int shorter = 0;
    for (int stride = IP_JPEG_LONGEST_CODE / 2; stride > 0; stride /= 2)
        if (sixteen_bits >= code->limit[shorter + stride - 1])
            shorter += stride;
    return code->steps[(int32_t)(sixteen_bits >> (IP_JPEG_LONGEST_CODE - 1 - shorter)) + code->rank_offset[shorter]];
}

IP_SHARED uint32_t ip_code_length(uint32_t step) {
    return ip_step_length(step) - ip_step_size(step);
}

IP_SHARED uint16_t ip_head_entry(const ip_canonical_code *code, uint32_t index) {
    uint32_t step = ip_search_code(code, index << (IP_JPEG_LONGEST_CODE - IP_LOOKUP_BITS));
    return (uint16_t)(ip_code_length(step) <= IP_LOOKUP_BITS ? step : 0);
}

IP_SHARED uint32_t ip_lookup_index(uint32_t window) {
    return window >> (32 - IP_LOOKUP_BITS);
}

IP_SHARED uint32_t ip_long_code_step(const ip_code_table *table, uint32_t window) {
    uint32_t bits = window >> 16;
    return bits >= IP_FIRST_TAIL_CODE ? table->tail[bits - IP_FIRST_TAIL_CODE]
                                      : ip_search_code(&table->canonical, bits);
}

// A leap passes over all the symbols of a block whose codes lie in the looked-up bits. An entry has the leap in its top
// half and the first symbol's step in its bottom half. Only an end of block brings a leap's advance to 64.
IP_SHARED uint32_t ip_leap_entry(const uint16_t *head, const uint16_t *ac_head, uint32_t index) {
    uint32_t first = head[index], length = ip_step_length(first), advance = ip_step_advance(first);
    if (!first)
        return 0;
    while (length < IP_LOOKUP_BITS && advance < IP_END_OF_BLOCK) {
        uint32_t next = ac_head[(index << length) % IP_LOOKUP_SIZE];
        bool fits = ip_step_advance(next) == IP_END_OF_BLOCK || advance + ip_step_advance(next) < IP_END_OF_BLOCK;
        if (!next || !fits || length + ip_code_length(next) > IP_LOOKUP_BITS)
            break;
        length += ip_step_length(next);
        advance += ip_step_advance(next);
    }
    return ip_make_step(length, 0, advance) << 16 | first;
}
