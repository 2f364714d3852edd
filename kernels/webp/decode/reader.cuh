// VP8's arithmetic decoder, for one thread.
#pragma once

#include "webp/decode/job.cuh"

namespace webp_decode {

// After a refill, four bits may be read, since each takes at most seven of the stream.
class Reader {
  public:
    __device__ __forceinline__ void start(const uint32_t *file, ip_vp8_partition at) {
        words = file;
        end_bit = at.end_bit;
        next_word = at.next_bit / 32;
        uint32_t used = at.next_bit % 32;
        value = uint64_t{at.value} << 56 | uint64_t{big_endian(fetch()) << used} << 24;
        held = 8 + 32 - static_cast<int>(used);
        range_less_one = at.range - 1;
        next_word++;
        ahead = fetch();
    }

    // A word is fetched long before it is needed.
    __device__ __forceinline__ void refill() {
        if (held > 32)
            return;
        value |= uint64_t{big_endian(ahead)} << (32 - held);
        held += 32;
        next_word++;
        ahead = fetch();
    }

    __device__ __forceinline__ bool bit(uint32_t chance) {
        uint32_t split = (range_less_one * chance + 256) << 16 & 0xFF000000, range = (range_less_one + 1) << 24;
        auto top = static_cast<uint32_t>(value >> 32);
        bool is_set = top >= split;
        range = is_set ? range - split : split;
        top -= is_set ? split : 0;
        int shift = __clz(static_cast<int>(range));
        value = (uint64_t{top} << 32 | static_cast<uint32_t>(value)) << shift;
        range_less_one = (range >> (24 - shift)) - 1;
        held -= shift;
        return is_set;
    }

    __device__ __forceinline__ bool lone_bit(uint32_t chance) {
        refill();
        return bit(chance);
    }

    // Whether it has needed bits beyond its partition.
    __device__ __forceinline__ bool has_run_out() const {
        return 32 * next_word + 8 - held > end_bit;
    }

  private:
    static __device__ __forceinline__ uint32_t big_endian(uint32_t word) {
        return __byte_perm(word, 0, 0x0123);
    }

    __device__ __forceinline__ uint32_t fetch() const {
        return __ldg(words + min(next_word, end_bit / 32));
    }

    const uint32_t *words;
    uint64_t value; // its highest `held` bits
    uint32_t range_less_one, next_word, end_bit, ahead;
    int held;
};

} // namespace webp_decode
