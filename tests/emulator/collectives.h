// Barriers, shuffles, votes and atomics. One block runs at a time on one host thread, so an atomic is a plain update.
#pragma once

inline void __syncthreads() {
    emulator::meet_block(false);
}

inline int __syncthreads_count(int vote) {
    return emulator::meet_block(vote != 0).yes;
}

inline int __syncthreads_or(int vote) {
    return __syncthreads_count(vote) > 0;
}

inline int __syncthreads_and(int vote) {
    return __syncthreads_count(vote == 0) == 0;
}

inline void __syncwarp(uint32_t mask = ~0U) {
    emulator::meet_warp(mask, 0);
}

namespace emulator {

template <typename T>
Exchange exchange(uint32_t mask, T value) {
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    return meet_warp(mask, bits);
}

template <typename T>
T shuffle(uint32_t mask, T value, int source, int width) {
    Exchange all = exchange(mask, value);
    int first = lane() / width * width;
    if (source >= first && source < first + width) {
        uint64_t bits = all.lanes >> source & 1 ? all.values[source] : 0xBAD0BAD0BAD0BAD0;
        memcpy(&value, &bits, sizeof value);
    }
    return value;
}

// The tensor cores' product; kernels/common/matrix.cuh has the layout.
inline void add_byte_products(int *sums, uint4 rows, uint2 column) {
    int8_t terms[2][32];
    memcpy(terms[0], exchange(~0U, uint2{rows.x, rows.z}).values + lane() / 4 * 4, sizeof terms[0]);
    memcpy(terms[1], exchange(~0U, uint2{rows.y, rows.w}).values + lane() / 4 * 4, sizeof terms[1]);
    const auto *columns = reinterpret_cast<const uint8_t *>(exchange(~0U, column).values + lane() % 4 * 8);
    for (int place = 0; place < 4; place++)
        for (int k = 0; k < 32; k++)
            sums[place] += terms[place / 2][k] * columns[place % 2 * 32 + k];
}

} // namespace emulator

template <typename T>
T __shfl_sync(uint32_t mask, T value, int source, int width = 32) {
    return emulator::shuffle(mask, value, emulator::lane() / width * width + (source & (width - 1)), width);
}

template <typename T>
T __shfl_up_sync(uint32_t mask, T value, unsigned distance, int width = 32) {
    return emulator::shuffle(mask, value, emulator::lane() - static_cast<int>(distance), width);
}

template <typename T>
T __shfl_down_sync(uint32_t mask, T value, unsigned distance, int width = 32) {
    return emulator::shuffle(mask, value, emulator::lane() + static_cast<int>(distance), width);
}

template <typename T>
T __shfl_xor_sync(uint32_t mask, T value, int flipped, int width = 32) {
    return emulator::shuffle(mask, value, emulator::lane() ^ flipped, width);
}

inline uint32_t __ballot_sync(uint32_t mask, int vote) {
    emulator::Exchange all = emulator::exchange(mask, vote != 0);
    uint32_t lanes = 0;
    for (int other = 0; other < 32; other++)
        lanes |= static_cast<uint32_t>(all.values[other] == 1) << other;
    return lanes & all.lanes;
}

inline int __any_sync(uint32_t mask, int vote) {
    return __ballot_sync(mask, vote) != 0;
}

inline int __all_sync(uint32_t mask, int vote) {
    return __ballot_sync(mask, vote == 0) == 0;
}

#define EMULATED_ATOMIC(name, result)                                                                                  \
    template <typename T, typename Operand>                                                                            \
    T name(T *address, Operand operand) {                                                                              \
        T old = *address, value = static_cast<T>(operand);                                                             \
        *address = result;                                                                                             \
        return old;                                                                                                    \
    }
// clang-format off
EMULATED_ATOMIC(atomicAdd, old + value)
EMULATED_ATOMIC(atomicSub, old - value)
EMULATED_ATOMIC(atomicOr, old | value)
EMULATED_ATOMIC(atomicXor, old ^ value)
EMULATED_ATOMIC(atomicMin, old < value ? old : value)
EMULATED_ATOMIC(atomicMax, old > value ? old : value)
// clang-format on
