// Decodes what one scan has for the AC coefficients of one block, from the block's mark. Walkers rely on this to notice
// a symbol that leaves its block: up to the first such symbol every mark is right.
#pragma once

#include "jpeg/decode/scans/job.cuh"

namespace jpeg_decode {

struct Band {
    const uint32_t *words;
    const Code *code;
    uint32_t first, last, shift;
    uint64_t bits;

    __device__ __forceinline__ Band(const Scan &scan, int component)
        : words(scan.words), code(scan.codes[component][IP_JPEG_AC]), first(scan.first), last(scan.last),
          shift(scan.shift), bits(ip_jpeg_band(&scan)) {}
};

// Without `Keeps` it only follows which coefficients are not zero.
template <bool Keeps>
struct Coefficients {
    int16_t *values; // in zigzag order, WARP apart
    uint64_t nonzero;
    bool regular;
};

__device__ __forceinline__ uint32_t lowest_of(uint64_t mask) {
    return static_cast<uint32_t>(__ffsll(static_cast<long long>(mask)) - 1);
}

template <bool Keeps>
__device__ __forceinline__ void decode_first_bits(const Band &band, uint32_t mark, Coefficients<Keeps> &block) {
    constexpr uint32_t MOST_BITS = 14; // later scans only add lower ones, so every value fits 16
    if (mark & IN_RUN)
        return;
    ip_bit_reader reader = ip_bits_at(band.words, mark / MARK_SCALE);
    for (uint32_t index = band.first - 1; index < band.last;) {
        uint32_t window = ip_bits_window(&reader), step = step_at(band.code, window);
        ip_bits_skip(&reader, step);
        index += ip_step_advance(step);
        if (index > band.last) {
            block.regular &= ip_step_advance(step) == IP_END_OF_BLOCK;
            return;
        }
        block.nonzero |= uint64_t{ip_step_size(step) > 0} << index;
        if (Keeps) {
            block.regular &= ip_step_size(step) + band.shift <= MOST_BITS;
            block.values[size_t{index} * WARP] = static_cast<int16_t>(ip_step_value(step, window) * (1 << band.shift));
        }
    }
}

// Each coefficient of `passed` has a bit from `position` on, which adds to its magnitude.
__device__ __forceinline__ void correct(const Band &band, uint32_t position, uint32_t passed, int16_t *values) {
    if (!passed)
        return;
    int added = 1 << band.shift;
    for (uint32_t bits = ip_window_at(band.words, position); passed; passed &= passed - 1, bits <<= 1) {
        int16_t &value = values[size_t{static_cast<uint32_t>(__ffs(static_cast<int>(passed)) - 1)} * WARP];
        if (bits >> 31)
            value = static_cast<int16_t>(value < 0 ? value - added : value + added);
    }
}

// Returns the position after the bits of the coefficients in `passed`.
template <bool Keeps>
__device__ __forceinline__ uint32_t pass(const Band &band, uint32_t position, uint64_t passed, int16_t *values) {
    auto low = static_cast<uint32_t>(passed), high = static_cast<uint32_t>(passed >> 32);
    if (Keeps) {
        correct(band, position, low, values);
        correct(band, position + __popc(low), high, values + size_t{32} * WARP);
    }
    return position + __popc(low) + __popc(high);
}

// A symbol's run counts only zeros, and each other coefficient that it passes has a bit after it.
template <bool Keeps>
__device__ __forceinline__ void decode_next_bits(const Band &band, uint32_t mark, Coefficients<Keeps> &block) {
    uint64_t others = block.nonzero & band.bits, zeros = band.bits & ~others; // both still ahead
    uint32_t position = mark / MARK_SCALE;
    while (!(mark & IN_RUN) && (zeros | others)) {
        uint32_t window = ip_window_at(band.words, position), step = step_at(band.code, window);
        position += ip_step_length(step);
        if (ip_step_advance(step) == IP_END_OF_BLOCK)
            break;
        for (uint32_t run = ip_step_advance(step) - 1; run > 0; run--)
            zeros &= zeros - 1;
        if (!zeros) { // as after an invalid code
            block.regular = false;
            return;
        }
        uint64_t through = zeros ^ (zeros - 1);
        position = pass<Keeps>(band, position, others & through, block.values);
        if (ip_step_size(step) > 0) {
            block.nonzero |= zeros & through;
            if (Keeps)
                block.values[size_t{lowest_of(zeros)} * WARP] =
                    static_cast<int16_t>(ip_step_value(step, window) * (1 << band.shift));
        }
        zeros &= ~through;
        others &= ~through;
    }
    pass<Keeps>(band, position, others, block.values);
}

} // namespace jpeg_decode
