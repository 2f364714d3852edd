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
        range = at.range << 16;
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
        return decide((range * chance + ((256 - chance) << 16)) & TOP_BYTE,
                      [](uint32_t part) { return leading_zeros(part); });
    }

    // A chance of one half. After a partition's first bit the range is below 255, so either part of it is below 128.
    __device__ __forceinline__ bool sign() {
        return decide((range + (1 << 16)) << 7 & TOP_BYTE, [](uint32_t) { return 1; });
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
    static constexpr uint32_t TOP_BYTE = 0xFF000000;

    // One instruction, where __clz takes two.
    static __device__ __forceinline__ int leading_zeros(uint32_t nonzero) {
#ifdef __CUDA_ARCH__
        int count;
        asm("bfind.shiftamt.u32 %0, %1;" : "=r"(count) : "r"(nonzero));
        return count;
#else
        return __clz(static_cast<int>(nonzero));
#endif
    }

    template <typename ShiftFor>
    __device__ __forceinline__ bool decide(uint32_t split, ShiftFor shift_for) {
        auto top = static_cast<uint32_t>(value >> 32);
        bool is_set = top >= split;
        uint32_t part = is_set ? (range << 8) - split : split;
        int shift = shift_for(part);
        value = (uint64_t{is_set ? top - split : top} << 32 | static_cast<uint32_t>(value)) << shift;
        range = part >> 8 << shift;
        held -= shift;
        return is_set;
    }

    static __device__ __forceinline__ uint32_t big_endian(uint32_t word) {
        return __byte_perm(word, 0, 0x0123);
    }

    __device__ __forceinline__ uint32_t fetch() const {
        return __ldg(words + min(next_word, end_bit / 32));
    }

    const uint32_t *words;
    uint64_t value; // its highest `held` bits
    uint32_t range; // above bit 16
    uint32_t next_word, end_bit, ahead;
    int held;
};

} // namespace webp_decode
