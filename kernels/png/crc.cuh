// CRC-32 by a whole block. A message is a polynomial, so each thread can sum every CRC_THREADS-th word on its own.
// As everywhere in this CRC, bit 31 is the coefficient of x^0.
#pragma once

#include "common/launch.cuh"

namespace png {

constexpr int CRC_THREADS = 256;

__host__ __device__ constexpr uint32_t times_x(uint32_t value, int power) {
    for (int i = 0; i < power; i++)
        value = value >> 1 ^ (value & 1 ? 0xEDB88320 : 0);
    return value;
}

__host__ __device__ constexpr uint32_t multiply(uint32_t a, uint32_t b) {
    uint32_t product = 0;
    for (int bit = 31; bit >= 0; bit--, b = times_x(b, 1))
        product ^= a >> bit & 1 ? b : 0;
    return product;
}

struct CrcTables {
    uint32_t to_end[CRC_THREADS]; // x^32 for each word from a thread's last one to the end
    uint32_t stride[4][256];      // a word's byte times x^(32 CRC_THREADS)
};

constexpr CrcTables make_crc_tables() {
    CrcTables tables = {};
    uint32_t power = 1U << 31;
    for (int thread = CRC_THREADS - 1; thread >= 0; thread--)
        tables.to_end[thread] = power = times_x(power, 32);
    for (int byte = 0; byte < 4; byte++) {
        uint32_t *products = tables.stride[byte];
        for (uint32_t value = 1; value < 256; value++) {
            uint32_t rest = value & (value - 1);
            products[value] = rest ? products[rest] ^ products[value ^ rest] : multiply(value << 8 * byte, power);
        }
    }
    return tables;
}

static __device__ const CrcTables crc_tables = make_crc_tables();

__host__ __device__ constexpr uint32_t crc_add_bytes(uint32_t state, const uint8_t *bytes, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        state = times_x(state ^ bytes[i], 8);
    return state;
}

// The state after `count` words, at least one, follow `state`. Every thread calls it, and the first gets the result.
__device__ __forceinline__ uint32_t crc_add_words(uint32_t state, const uint32_t *words, int count) {
    __shared__ uint32_t stride[4][256];
    __shared__ uint32_t total;
    for (int byte = 0; byte < 4; byte++)
        stride[byte][threadIdx.x] = crc_tables.stride[byte][threadIdx.x];
    if (threadIdx.x == 0)
        total = 0;
    __syncthreads();

    // The rounds are counted back from the end; zeros before the start change nothing.
    int index = static_cast<int>(threadIdx.x) + (count - 1) % CRC_THREADS + 1 - CRC_THREADS;
    uint32_t sum = index < 0 ? 0 : words[index] ^ (index == 0 ? state : 0);
#pragma unroll 8
    for (index += CRC_THREADS; index < count; index += CRC_THREADS)
        sum = __ldg(words + index) ^ stride[0][sum & 0xFF] ^ stride[1][sum >> 8 & 0xFF] ^ stride[2][sum >> 16 & 0xFF] ^
              stride[3][sum >> 24];
    sum = multiply(sum, crc_tables.to_end[threadIdx.x]);
    for (int distance = WARP / 2; distance > 0; distance /= 2)
        sum ^= __shfl_xor_sync(ALL_LANES, sum, distance);
    if (threadIdx.x % WARP == 0)
        atomicXor(&total, sum);
    __syncthreads();
    return total;
}

} // namespace png
