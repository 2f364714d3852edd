// Writing the rows of a warp's blocks to the picture.
#pragma once

#include "jpeg/decode/samples.cuh"

namespace jpeg_decode {

struct Pixel {
    int red, green, blue; // not yet clipped
};

// Eight bytes of each row of a block.
class Strip {
  public:
    Strip() = default;

    __device__ __forceinline__ Strip(const ip_image &target, BlockPlace place, uint32_t channels, uint32_t part) {
        uint32_t top = place.y * IP_JPEG_BLOCK_SIDE, offset = (place.x * channels + part) * IP_JPEG_BLOCK_SIDE;
        at = target.pixels + top * target.stride + offset;
        bool inside = place.exists && offset < target.shape.width * channels;
        rows_left = inside ? target.shape.height - static_cast<int>(top) : 0;
    }

    __device__ __forceinline__ void append(uint2 bytes, size_t stride) {
        if (rows_left-- > 0)
            *reinterpret_cast<uint2 *>(at) = bytes;
        at += stride;
    }

  private:
    uint8_t *at;
    int rows_left;
};

// Gives what the `gray` stage makes of the colours.
class GrayWriter {
  public:
    __device__ __forceinline__ GrayWriter(const ip_image &target, BlockPlace place, uint2 * /*exchange*/)
        : strip(target, place, 1, 0), stride(target.stride) {}

    __device__ __forceinline__ void append(const Pixel *pixels) {
        strip.append(make_uint2(four_grays(pixels), four_grays(pixels + 4)), stride);
    }

  private:
    // Byte 2 is the result.
    static __device__ __forceinline__ uint32_t weigh(Pixel pixel) {
        uint32_t bytes = pack_clipped(pixel.red, pixel.green, pixel.blue, 0);
        return __dp2a_hi(7471U, bytes, __dp2a_lo(38470U << 16 | 19595U, bytes, 32768U));
    }

    static __device__ __forceinline__ uint32_t four_grays(const Pixel *pixels) {
        return __byte_perm(__byte_perm(weigh(pixels[0]), weigh(pixels[1]), 0x62),
                           __byte_perm(weigh(pixels[2]), weigh(pixels[3]), 0x62), 0x5410);
    }

    Strip strip;
    size_t stride;
};

// A thread makes 24 bytes of a row. The warp trades them through `exchange`, so that each store fills whole sectors.
class ColorWriter {
  public:
    static constexpr uint32_t PARTS = 3;

    __device__ __forceinline__ ColorWriter(const ip_image &target, BlockPlace place, uint2 *warp_exchange)
        : stride(target.stride), exchange(warp_exchange) {
        uint32_t packed = place.exists ? place.y << 16 | place.x : UINT32_MAX;
#pragma unroll
        for (uint32_t i = 0; i < PARTS; i++) {
            uint32_t slot = i * WARP + threadIdx.x % WARP;
            uint32_t maker = __shfl_sync(ALL_LANES, packed, static_cast<int>(slot / PARTS));
            strips[i] = Strip(target, {maker & 0xFFFF, maker >> 16, maker != UINT32_MAX}, PARTS, slot % PARTS);
        }
    }

    __device__ __forceinline__ void append(const Pixel *pixels) {
        int samples[PARTS * IP_JPEG_BLOCK_SIDE];
#pragma unroll
        for (size_t x = 0; x < IP_JPEG_BLOCK_SIDE; x++) {
            samples[PARTS * x] = pixels[x].red;
            samples[PARTS * x + 1] = pixels[x].green;
            samples[PARTS * x + 2] = pixels[x].blue;
        }
        uint32_t lane = threadIdx.x % WARP;
        __syncwarp();
#pragma unroll
        for (size_t i = 0; i < PARTS; i++)
            exchange[size_t{PARTS} * lane + i] = pack_clipped(samples + i * IP_JPEG_BLOCK_SIDE);
        __syncwarp();
#pragma unroll
        for (uint32_t i = 0; i < PARTS; i++)
            strips[i].append(exchange[i * WARP + lane], stride);
    }

  private:
    Strip strips[PARTS];
    size_t stride;
    uint2 *exchange;
};

} // namespace jpeg_decode
