// Look-up tables for Huffman codes. A `window` is the next 32 bits of the stream, the first of them in the top bit.
#pragma once

#include "codec/jpeg/frame.h"

// A table's head is indexed by a window's first 10 bits. Longer codes lie at the top of the code space, so the table's
// tail covers that part by 16 bits. A code that is too long for the head and lies below the tail is unlisted.
enum {
    IP_HEAD_BITS = 10,
    IP_FIRST_TAIL_CODE = 0xFC00,
    IP_HEAD_SIZE = IP_FIRST_TAIL_CODE >> (IP_JPEG_LONGEST_CODE - IP_HEAD_BITS),
    IP_LOOKUP_SIZE = 2048,
};

IP_SHARED uint32_t ip_lookup_index(uint32_t window) {
    int in_tail = (int)(window >> 16) - (IP_FIRST_TAIL_CODE - IP_HEAD_SIZE);
    return (uint32_t)ip_max((int)(window >> (32 - IP_HEAD_BITS)), in_tail);
}

IP_SHARED uint32_t ip_window_of_index(uint32_t index) {
    return index < IP_HEAD_SIZE ? index << (32 - IP_HEAD_BITS) : (index - IP_HEAD_SIZE + IP_FIRST_TAIL_CODE) << 16;
}

IP_SHARED uint32_t ip_bits_of_index(uint32_t index) {
    return index < IP_HEAD_SIZE ? (uint32_t)IP_HEAD_BITS : (uint32_t)IP_JPEG_LONGEST_CODE;
}

// As advances. All three end the loop over a block's symbols, which therefore tests for none of them.
enum { IP_END_OF_BLOCK = 64, IP_INVALID_CODE = 65, IP_UNLISTED_CODE = 127 };

// What a symbol does: it takes `length` bits, which are its code and `size` bits of value, and passes `advance`
// coefficients. A DC symbol passes one.
IP_SHARED uint32_t ip_make_step(uint32_t code_length, uint32_t size, uint32_t advance) {
    return code_length | size << 8 | (code_length + size) << 16 | advance << 24;
}

IP_SHARED uint32_t ip_code_length(uint32_t step) {
    return step & 31;
}

IP_SHARED uint32_t ip_step_size(uint32_t step) {
    return step >> 8 & 255;
}

IP_SHARED uint32_t ip_step_length(uint32_t step) {
    return step >> 16 & 255;
}

IP_SHARED uint32_t ip_step_advance(uint32_t step) {
    return step >> 24;
}

IP_SHARED bool ip_is_unlisted(uint32_t step) {
    return ip_step_advance(step) == IP_UNLISTED_CODE;
}

IP_SHARED uint32_t ip_invalid_step(void) {
    return ip_make_step(IP_JPEG_LONGEST_CODE, 0, IP_INVALID_CODE);
}

// Beside the two classes of a sequential scan, the codes of a progressive scan's first and later bits of AC.
enum { IP_FIRST_AC_CODES = IP_JPEG_CODE_CLASSES, IP_REFINING_AC_CODES };

// Sizes that no 8-bit picture needs count as invalid. The size of a progressive end of block is that of its run's
// count.
IP_SHARED uint32_t ip_step_of_symbol(uint32_t symbol, uint32_t code_length, int code_class) {
    uint32_t run = symbol >> 4, size = symbol & 15;
    if (code_class == IP_JPEG_DC)
        return symbol <= 11 ? ip_make_step(code_length, size, 1) : ip_invalid_step();
    if (size == 0 && run < 15)
        return run == 0 || code_class != IP_JPEG_AC ? ip_make_step(code_length, run, IP_END_OF_BLOCK)
                                                    : ip_invalid_step();
    bool valid = size <= (code_class == IP_REFINING_AC_CODES ? 1 : 10);
    return valid ? ip_make_step(code_length, size, run + 1) : ip_invalid_step();
}

// A code in the form that answers for any bits. Entry i is about the codes of i + 1 bits.
typedef struct ip_canonical_code {
    uint32_t limit[IP_JPEG_LONGEST_CODE]; // they and all shorter ones lie below this, when filled up to 16 bits
    int32_t rank_offset[IP_JPEG_LONGEST_CODE];
    uint32_t steps[256]; // by rank
} ip_canonical_code;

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
    code->steps[rank] = step;
}

IP_SHARED uint32_t ip_search_code(const ip_canonical_code *code, uint32_t window) {
    uint32_t sixteen_bits = window >> 16;
    if (sixteen_bits >= code->limit[IP_JPEG_LONGEST_CODE - 1])
        return ip_invalid_step();
    int shorter = 0;
    for (int stride = IP_JPEG_LONGEST_CODE / 2; stride > 0; stride /= 2)
        if (sixteen_bits >= code->limit[shorter + stride - 1])
            shorter += stride;
    return code->steps[(int32_t)(sixteen_bits >> (IP_JPEG_LONGEST_CODE - 1 - shorter)) + code->rank_offset[shorter]];
}

IP_SHARED uint32_t ip_step_entry(const ip_canonical_code *code, uint32_t index) {
    uint32_t step = ip_search_code(code, ip_window_of_index(index));
    return ip_code_length(step) <= ip_bits_of_index(index) ? step : ip_make_step(0, 0, IP_UNLISTED_CODE);
}

// A leap is the length and, above it, the advance of all the symbols of a block whose codes lie in the looked-up bits.
// A block also ends at its last coefficient, so late in a block a leap is one symbol, and before that it cannot pass
// the end.
enum { IP_ADVANCE_SHIFT = 9, IP_LATE_COEFFICIENT = 48, IP_UNLISTED_LEAP = 256 };

typedef struct ip_leap_tables {
    uint16_t first[IP_LOOKUP_SIZE]; // from the DC symbol
    uint16_t early[IP_LOOKUP_SIZE];
    uint16_t late[IP_LOOKUP_SIZE];
} ip_leap_tables;

IP_SHARED uint16_t ip_leap_of(uint32_t step) {
    uint32_t leap = ip_step_length(step) | ip_step_advance(step) << IP_ADVANCE_SHIFT;
    return (uint16_t)(ip_is_unlisted(step) ? (uint32_t)IP_UNLISTED_LEAP : leap);
}

IP_SHARED uint16_t ip_leap_entry(const uint32_t *steps, const uint32_t *ac_steps, uint32_t index) {
    uint32_t sum = steps[index];
    while (ip_step_advance(sum) <= IP_JPEG_BLOCK_AREA - IP_LATE_COEFFICIENT) {
        uint32_t next = ac_steps[ip_lookup_index(ip_window_of_index(index) << ip_step_length(sum))];
        if (ip_is_unlisted(next) || ip_step_length(sum) + ip_code_length(next) > ip_bits_of_index(index))
            break;
        sum += next;
    }
    return ip_leap_of(sum);
}

// All that is known of a component's DC code and AC code.
typedef struct __attribute__((aligned(16))) ip_code_pair {
    ip_leap_tables leaps;
    uint32_t steps[IP_JPEG_CODE_CLASSES][IP_LOOKUP_SIZE];
    ip_canonical_code codes[IP_JPEG_CODE_CLASSES];
} ip_code_pair;
