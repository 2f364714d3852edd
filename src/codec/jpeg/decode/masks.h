// Between a block's coefficients and masks that have a bit for each, the first one's lowest.
#pragma once

#include "codec/jpeg/decode/progression.h"
#include "codec/jpeg/vector.h"

static inline uint64_t nonzero_mask(const ip_jpeg_block *block) {
    const vector *values = (const vector *)block->values;
#ifdef __AVX512BW__
    vector bytes =
        _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), V(packs_epi16)(values[0], values[1]));
    return _mm512_test_epi8_mask(bytes, bytes);
#else
    uint64_t zeros = 0;
    for (size_t half = 0; half < 2; half++) {
        vector bytes = _mm256_permute4x64_epi64(V(packs_epi16)(values[2 * half], values[2 * half + 1]), 0xd8);
        zeros |= (uint64_t)(uint32_t)V(movemask_epi8)(V(cmpeq_epi8)(bytes, V_WHOLE(setzero)())) << (32 * half);
    }
    return ~zeros;
#endif
}

// Adds `amount` to the magnitudes of the coefficients in `mask`, none of which is zero.
static inline void add_to_magnitudes(ip_jpeg_block *block, uint64_t mask, int amount) {
    enum { WORDS = VECTOR_BYTES / 2 };
    vector *values = (vector *)block->values;
    for (int i = 0; i < IP_JPEG_BLOCK_AREA / WORDS; i++, mask >>= WORDS) {
#ifdef __AVX512BW__
        vector negative = V(srai_epi16)(values[i], 15);
        vector added = V(sub_epi16)(V_WHOLE(xor)(words(amount), negative), negative);
        values[i] = _mm512_mask_add_epi16(values[i], (__mmask32)mask, values[i], added);
#else
        vector bits =
            _mm256_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, INT16_MIN);
        vector chosen = V(cmpeq_epi16)(V_WHOLE(and)(words((int)(mask & 0xffff)), bits), bits);
        values[i] = V(add_epi16)(values[i], V(sign_epi16)(V_WHOLE(and)(chosen, words(amount)), values[i]));
#endif
    }
}
