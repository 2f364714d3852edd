// libjpeg's smooth upsampling, for a row of one luma block. Along a halved direction a pixel takes three parts of the
// nearer sample and one of the further; at the picture's edges the last real sample repeats.
#pragma once

#include "jpeg/decode/samples.cuh"

namespace jpeg_decode {

// `Across` and `Down` are the pixels to a chroma sample.
template <int Across, int Down>
class Upsampler {
  public:
    __device__ __forceinline__ Upsampler(const ip_jpeg_frame &frame, BlockPlace place)
        : column(place.x * (IP_JPEG_BLOCK_SIDE / Across)), last_row((frame.height - 1) / Down) {
        uint32_t last_column = (frame.width - 1) / Across;
        left = column ? column - 1 : 0;
        right = min(column + 4, last_column);
        // Bytes 0 to 3 are the block's own samples, and byte 4 is the one beside them.
        uint32_t last = min(last_column - min(column, last_column), 3U);
        uint32_t middle = min(last, 1U) | min(last, 2U) << 4;
        low_selector = 4 | middle << 8;
        high_selector = middle | last << 8 | 4 << 12;
        // libjpeg only repeats the samples of a plane that is one or two wide.
        bool smooth = last_column >= 2;
        even_weights = smooth ? 0x03010903 : 0x00001000;
        odd_weights = smooth ? 0x01030309 : 0x00000010;
    }

    // The block's eight samples; or, when they are halved, its samples -1 to 2 and 1 to 4.
    __device__ __forceinline__ uint2 load(Plane plane, int row) const {
        const uint8_t *samples = plane.samples + size_t{plane.stride} * ip_clamp(row, 0, last_row);
        if (Across == 1)
            return __ldg(reinterpret_cast<const uint2 *>(samples + column));
        uint32_t own = __ldg(reinterpret_cast<const uint32_t *>(samples + column));
        return make_uint2(__byte_perm(own, __ldg(samples + left), low_selector),
                          __byte_perm(own, __ldg(samples + right), high_selector));
    }

    // `lower` says that the further row lies below. The roundings alternate as libjpeg's do.
    __device__ __forceinline__ void expand(uint2 nearer, uint2 further, bool lower, int *values) const {
#pragma unroll
        for (uint32_t x = 0; x < IP_JPEG_BLOCK_SIDE; x++) {
            uint32_t first = Across == 1 ? x / 2 * 2 : (x + 1) / 2; // of the two samples in each row that are needed
            bool high = first >= (Across == 1 ? 4 : 3);
            uint32_t byte = high ? first - (Across == 1 ? 4 : 2) : first;
            uint32_t square =
                __byte_perm(high ? nearer.y : nearer.x, high ? further.y : further.x, 0x5410 + 0x1111 * byte);
            values[x] = static_cast<int>(blend(square, x % 2 == 1, lower));
        }
    }

  private:
    __device__ __forceinline__ uint32_t blend(uint32_t square, bool odd, bool lower) const {
        if (Across == 1 && Down == 1)
            return square >> (odd ? 8 : 0) & 255;
        if (Across == 1)
            return __dp4a(square, odd ? 0x01000300U : 0x00010003U, lower ? 2U : 1U) >> 2;
        uint32_t rounding = Down == 2 ? (odd ? 7 : 8) : (odd ? 8 : 4);
        return __dp4a(square, odd ? odd_weights : even_weights, rounding) >> 4;
    }

    uint32_t column, left, right;
    int last_row;
    uint32_t low_selector, high_selector, even_weights, odd_weights;
};

// libjpeg does not smooth 4:1:1.
template <>
class Upsampler<4, 1> {
  public:
    __device__ __forceinline__ Upsampler(const ip_jpeg_frame &frame, BlockPlace place)
        : column(place.x * 2), last_row(frame.height - 1) {}

    __device__ __forceinline__ uint2 load(Plane plane, int row) const {
        const uint8_t *samples = plane.samples + size_t{plane.stride} * min(row, last_row) + column;
        return make_uint2(__ldg(samples), __ldg(samples + 1));
    }

    static __device__ __forceinline__ void expand(uint2 nearer, uint2 /*further*/, bool /*lower*/, int *values) {
#pragma unroll
        for (uint32_t x = 0; x < IP_JPEG_BLOCK_SIDE; x++)
            values[x] = static_cast<int>(x < 4 ? nearer.x : nearer.y);
    }

  private:
    uint32_t column;
    int last_row;
};

} // namespace jpeg_decode
