// How a thread of the wide blur reads and writes its PIXELS pixels of a row. It keeps LANES sums for each, every one of
// values up to 255. An image is done in PASSES independent passes.
#pragma once

#include "blur/blur.h"
#include "stencil/packed.cuh"

// A lane for each channel.
template <int Channels>
struct OpaqueColumns {
    static constexpr int PIXELS = Channels == 1 ? 16 : 8, LANES = Channels, PASSES = 1, SUMS = PIXELS * LANES;
    static constexpr int MAX_THREADS = 4096 / PIXELS;
    static constexpr int PIECE = Channels == 1 ? 16 : 8; // bytes a load

    struct alignas(PIECE) Piece {
        uint32_t word[PIECE / 4];
    };
    struct Samples {
        Piece piece[SUMS / PIECE];
    };

    int x, pass;

    __device__ __forceinline__ Samples load(const ip_image &image, int y) const {
        return *reinterpret_cast<const Samples *>(image.pixels + y * image.stride + x * Channels);
    }

    __device__ __forceinline__ uint32_t lane(const Samples &samples, int index) const {
        return byte_of(samples.piece[index / PIECE].word[index % PIECE / 4], index % 4);
    }

    __device__ __forceinline__ void store(const ip_image &image, int y, const uint32_t (&sums)[SUMS],
                                          ip_divisor area) const {
        auto *target = reinterpret_cast<Piece *>(image.pixels + y * image.stride + x * Channels);
        auto mean = [&](int index) { return ip_divide_rounding(sums[index], area); };
#pragma unroll
        for (int first = 0; first < SUMS; first += PIECE) {
            Piece piece;
#pragma unroll
            for (int at = first; at < first + PIECE; at += 4)
                piece.word[at % PIECE / 4] = pack_bytes<0>(mean(at), mean(at + 1), mean(at + 2), mean(at + 3));
            if (x * Channels + first < image.shape.width * Channels)
                target[first / PIECE] = piece;
        }
    }
};

// A pass for each colour. The lanes are alpha, the colour, and the two bytes of their product, whose sum would not fit
// 32 bits in one piece.
template <int Channels>
struct AlphaColumns {
    static constexpr int PIXELS = 4, LANES = 4, PASSES = Channels - 1, SUMS = PIXELS * LANES;
    static constexpr int MAX_THREADS = 3072 / PIXELS;

    struct alignas(PIXELS *Channels) Samples {
        uint32_t word[Channels];
    };

    int x, pass;

    __device__ __forceinline__ Samples load(const ip_image &image, int y) const {
        return *reinterpret_cast<const Samples *>(image.pixels + y * image.stride + x * Channels);
    }

    __device__ __forceinline__ uint32_t lane(const Samples &samples, int index) const {
        int byte = index / LANES * Channels;
        uint32_t alpha = byte_of(samples.word[byte / 4], byte % 4 + Channels - 1);
        uint32_t color = byte_of(samples.word[byte / 4], byte % 4 + pass);
        uint32_t lanes[LANES] = {alpha, color, alpha * color & 255, alpha * color >> 8};
        return lanes[index % LANES];
    }

    __device__ __forceinline__ void store(const ip_image &image, int y, const uint32_t (&sums)[SUMS],
                                          ip_divisor area) const {
        uint8_t *target = image.pixels + y * image.stride + x * Channels;
#pragma unroll
        for (int pixel = 0; pixel < PIXELS; pixel++) {
            const uint32_t *lanes = sums + pixel * LANES;
            target[pixel * Channels + pass] =
                ip_weighted_mean(lanes[3], lanes[2], lanes[0], ip_divide_rounding(lanes[1], area));
            if (pass == 0)
                target[pixel * Channels + Channels - 1] = ip_divide_rounding(lanes[0], area);
        }
    }
};
