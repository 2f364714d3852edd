// CUDA's arithmetic and memory intrinsics, in plain C++.
#pragma once

#include <cmath>
#include <cstdlib>
#include <type_traits>

template <typename A, typename B>
std::common_type_t<A, B> min(A a, B b) {
    using Common = std::common_type_t<A, B>;
    return static_cast<Common>(a) < static_cast<Common>(b) ? a : b;
}

template <typename A, typename B>
std::common_type_t<A, B> max(A a, B b) {
    using Common = std::common_type_t<A, B>;
    return static_cast<Common>(a) > static_cast<Common>(b) ? a : b;
}

template <typename T>
T __ldg(const T *address) {
    // A GPU faults here, where the host would carry on.
    if (reinterpret_cast<uintptr_t>(address) % alignof(T) != 0)
        abort();
    return *address;
}

template <typename T>
void __stcs(T *address, T value) {
    __ldg(address);
    *address = value;
}

inline int __popc(uint32_t value) {
    return __builtin_popcount(value);
}

inline int __popcll(uint64_t value) {
    return __builtin_popcountll(value);
}

inline int __clz(uint32_t value) {
    return value ? __builtin_clz(value) : 32;
}

inline int __ffs(uint32_t value) {
    return __builtin_ffs(static_cast<int>(value));
}

inline int __ffsll(uint64_t value) {
    return __builtin_ffsll(static_cast<long long>(value));
}

inline uint32_t __brev(uint32_t value) {
    uint32_t reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed |= (value >> bit & 1) << (31 - bit);
    return reversed;
}

inline uint32_t __byte_perm(uint32_t low, uint32_t high, uint32_t selector) {
    uint64_t bytes = static_cast<uint64_t>(high) << 32 | low;
    uint32_t result = 0;
    for (int i = 0; i < 4; i++)
        result |= static_cast<uint32_t>(bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
    return result;
}

inline uint32_t __funnelshift_rc(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((static_cast<uint64_t>(high) << 32 | low) >> min(shift, 32U));
}

inline uint32_t __funnelshift_lc(uint32_t low, uint32_t high, uint32_t shift) {
    return static_cast<uint32_t>((static_cast<uint64_t>(high) << 32 | low) << min(shift, 32U) >> 32);
}

inline uint32_t __funnelshift_r(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_rc(low, high, shift & 31);
}

inline uint32_t __funnelshift_l(uint32_t low, uint32_t high, uint32_t shift) {
    return __funnelshift_lc(low, high, shift & 31);
}

namespace emulator {

template <typename Part>
int part(uint32_t word, int index) {
    return static_cast<Part>(word >> 8 * sizeof(Part) * index);
}

template <typename Part, typename Combine>
uint32_t each_part(uint32_t a, uint32_t b, Combine combine) {
    uint32_t result = 0;
    for (int i = 0; i < static_cast<int>(4 / sizeof(Part)); i++) {
        auto bits = static_cast<std::make_unsigned_t<Part>>(combine(part<Part>(a, i), part<Part>(b, i)));
        result |= static_cast<uint32_t>(bits) << 8 * sizeof(Part) * i;
    }
    return result;
}

template <typename Weight, typename Byte>
uint32_t dot(uint32_t weights, uint32_t bytes, uint32_t sum) {
    for (int i = 0; i < static_cast<int>(4 / sizeof(Weight)); i++)
        sum += static_cast<uint32_t>(part<Weight>(weights, i) * part<Byte>(bytes, i));
    return sum;
}

} // namespace emulator

#define EMULATED_PACKED(name, Part, result)                                                                            \
    inline uint32_t name(uint32_t first, uint32_t second) {                                                            \
        return emulator::each_part<Part>(first, second, [](int a, int b) { return result; });                          \
    }
#define EMULATED_DOT(name, Word, Weight, Byte, shift)                                                                  \
    inline Word name(Word weights, Word bytes, Word sum) {                                                             \
        return static_cast<Word>(emulator::dot<Weight, Byte>(weights, static_cast<uint32_t>(bytes) >> (shift), sum));  \
    }
// clang-format off
EMULATED_PACKED(__vadd4, uint8_t, a + b)
EMULATED_PACKED(__vsub4, uint8_t, a - b)
EMULATED_PACKED(__vminu4, uint8_t, min(a, b))
EMULATED_PACKED(__vmaxu4, uint8_t, max(a, b))
EMULATED_PACKED(__vabsdiffu4, uint8_t, abs(a - b))
EMULATED_PACKED(__vcmpeq4, uint8_t, -(a == b))
EMULATED_PACKED(__vcmpgtu4, uint8_t, -(a > b))
EMULATED_PACKED(__vadd2, uint16_t, a + b)
EMULATED_PACKED(__vsub2, uint16_t, a - b)
EMULATED_PACKED(__vminu2, uint16_t, min(a, b))
EMULATED_PACKED(__vmaxu2, uint16_t, max(a, b))
EMULATED_PACKED(__vmins2, int16_t, min(a, b))
EMULATED_PACKED(__vmaxs2, int16_t, max(a, b))
EMULATED_DOT(__dp4a, uint32_t, uint8_t, uint8_t, 0)
EMULATED_DOT(__dp4a, int32_t, int8_t, int8_t, 0)
EMULATED_DOT(__dp2a_lo, uint32_t, uint16_t, uint8_t, 0)
EMULATED_DOT(__dp2a_hi, uint32_t, uint16_t, uint8_t, 16)
// clang-format on
