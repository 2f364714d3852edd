// Bytes held in registers, sixteen to a vector. Every index must be a constant once the loops around it are unrolled;
// otherwise the array moves to local memory.
#pragma once

#include "common/launch.cuh"

constexpr int VECTOR = 16;

template <int Vectors>
struct Packed {
    static constexpr int WORDS = 4 * Vectors;
    uint32_t words[WORDS];

    __device__ __forceinline__ uint32_t byte(int index) const {
        return __byte_perm(words[index / 4], 0, 0x4440 + index % 4);
    }

    __device__ __forceinline__ uint4 vector(int index) const {
        return make_uint4(words[4 * index], words[4 * index + 1], words[4 * index + 2], words[4 * index + 3]);
    }

    __device__ __forceinline__ void set_vector(int index, uint4 value) {
        words[4 * index] = value.x;
        words[4 * index + 1] = value.y;
        words[4 * index + 2] = value.z;
        words[4 * index + 3] = value.w;
    }

    // The word made of these four bytes.
    __device__ __forceinline__ uint32_t gather(int a, int b, int c, int d) const {
        uint32_t low = __byte_perm(words[a / 4], words[b / 4], a % 4 | (4 + b % 4) << 4);
        uint32_t high = __byte_perm(words[c / 4], words[d / 4], c % 4 | (4 + d % 4) << 4);
        return __byte_perm(low, high, 0x5410);
    }
};

// The low bytes of four values, as one word.
__device__ __forceinline__ uint32_t pack_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

// Byte i of the result is the low byte of `value_of(i)`.
template <int Vectors, typename ValueOf>
__device__ __forceinline__ Packed<Vectors> pack_each(ValueOf value_of) {
    Packed<Vectors> result;
#pragma unroll
    for (int i = 0; i < 4 * Vectors; i++)
        result.words[i] = pack_bytes(value_of(4 * i), value_of(4 * i + 1), value_of(4 * i + 2), value_of(4 * i + 3));
    return result;
}

// Byte i of the result is byte `index_of(i)` of `from`.
template <int Vectors, int FromVectors, typename IndexOf>
__device__ __forceinline__ Packed<Vectors> rearrange(const Packed<FromVectors> &from, IndexOf index_of) {
    Packed<Vectors> result;
#pragma unroll
    for (int i = 0; i < 4 * Vectors; i++) {
        int a = index_of(4 * i), b = index_of(4 * i + 1), c = index_of(4 * i + 2), d = index_of(4 * i + 3);
        bool whole_word = a % 4 == 0 && b == a + 1 && c == a + 2 && d == a + 3;
        result.words[i] = whole_word ? from.words[a / 4] : from.gather(a, b, c, d);
    }
    return result;
}

template <int Vectors>
__device__ __forceinline__ Packed<Vectors> load_packed(const uint8_t *aligned) {
    Packed<Vectors> result;
#pragma unroll
    for (int i = 0; i < Vectors; i++)
        result.set_vector(i, __ldg(reinterpret_cast<const uint4 *>(aligned) + i));
    return result;
}

// The bytes of a row from any offset, read as aligned vectors. Those outside the padded row hold no meaning.
template <int Vectors>
__device__ __forceinline__ Packed<Vectors> load_unaligned(const uint8_t *row, int row_bytes, int offset) {
    int skip = offset & (VECTOR - 1);
    Packed<Vectors + 1> wide;
#pragma unroll
    for (int i = 0; i <= Vectors; i++) {
        int at = offset - skip + i * VECTOR;
        bool wanted = static_cast<unsigned>(at) < static_cast<unsigned>(row_bytes) && (i < Vectors || skip);
        wide.set_vector(i, wanted ? __ldg(reinterpret_cast<const uint4 *>(row + at)) : make_uint4(0, 0, 0, 0));
    }
#pragma unroll
    for (int i = 0; i < 4 * Vectors + 2; i++)
        wide.words[i] = skip & 8 ? wide.words[i + 2] : wide.words[i];
#pragma unroll
    for (int i = 0; i < 4 * Vectors + 1; i++)
        wide.words[i] = skip & 4 ? wide.words[i + 1] : wide.words[i];
    Packed<Vectors> result;
#pragma unroll
    for (int i = 0; i < 4 * Vectors; i++)
        result.words[i] = __funnelshift_r(wide.words[i], wide.words[i + 1], 8 * skip);
    return result;
}
