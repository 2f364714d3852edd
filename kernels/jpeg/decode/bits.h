// Reading a stream from which the stuffed bytes are gone. It is held in 32-bit words whose top bit comes first.
#pragma once

#include "jpeg/decode/huffman.h"

// A block of up to 64 symbols of 27 bits may start at the stream's last bit, and readers look a few words ahead.
enum { IP_STREAM_SLACK = 256 };

// The top half of `high:low`, shifted left by up to 31 bits. Higher bits of `shift` are ignored.
IP_SHARED uint32_t ip_funnel(uint32_t high, uint32_t low, uint32_t shift) {
#ifdef __CUDA_ARCH__
    return __funnelshift_l(low, high, shift);
#else
    return (uint32_t)(((uint64_t)high << 32 | low) << (shift % 32) >> 32);
#endif
}

IP_SHARED uint32_t ip_stream_word(const uint32_t *word) {
#ifdef __CUDA_ARCH__
    return __ldg(word);
#else
    return *word;
#endif
}

IP_SHARED uint32_t ip_window_at(const uint32_t *words, uint32_t position) {
    const uint32_t *word = words + position / 32;
    return ip_funnel(ip_stream_word(word), ip_stream_word(word + 1), position);
}

typedef struct ip_bit_reader {
    const uint32_t *words;
    uint32_t position;
    uint32_t current, next;
} ip_bit_reader;

IP_SHARED ip_bit_reader ip_bits_at(const uint32_t *words, uint32_t position) {
    const uint32_t *word = words + position / 32;
    ip_bit_reader reader = {words, position, ip_stream_word(word), ip_stream_word(word + 1)};
    return reader;
}

IP_SHARED uint32_t ip_bits_window(const ip_bit_reader *reader) {
    return ip_funnel(reader->current, reader->next, reader->position);
}

IP_SHARED void ip_bits_skip(ip_bit_reader *reader, uint32_t step) {
    uint32_t before = reader->position;
#ifdef __CUDA_ARCH__
    reader->position = __dp4a(step, 0x00010000U, before);
#else
    reader->position += ip_step_length(step);
#endif
    if ((before ^ reader->position) & 32) {
        reader->current = reader->next;
        reader->next = ip_stream_word(reader->words + reader->position / 32 + 1);
    }
}

// The signed value of the symbol at the front of the window. Bits that start with a zero stand for a negative number.
IP_SHARED int32_t ip_step_value(uint32_t step, uint32_t window) {
    uint32_t bits = window << ip_code_length(step);
    uint32_t sign = (uint32_t)((int32_t)~bits >> 31);
    return (int32_t)(ip_funnel(sign, bits, step >> 8) - sign);
}
