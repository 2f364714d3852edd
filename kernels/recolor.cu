// Matrix product: each new sample is a dot product of a pixel's word with a row of the matrix.
#include "common/colors.cuh"
#include "common/dot.cuh"
#include "recolor/recolor.h"

namespace {

__device__ __forceinline__ uint2 as_pairs(const int16_t *numbers) {
    const auto *words = reinterpret_cast<const uint32_t *>(numbers);
    return make_uint2(__ldg(words), __ldg(words + 1));
}

template <int In, int Channels = In % 2 ? 3 : 4>
struct Recolor : PixelMap<In, Channels> {
    uint2 high[3], low[3];
    int offsets[3];
    struct {
        int high, low;
    } row_sums[3]; // of `high` and `low`, which are all that gray needs

    __device__ explicit Recolor(const ip_task &task) {
#pragma unroll
        for (int c = 0; c < 3; c++) {
            const ip_color_row &row = static_cast<const ip_color_matrix *>(task.constants)->rows[c];
            high[c] = as_pairs(row.high);
            low[c] = as_pairs(row.low);
            offsets[c] = __ldg(&row.offset);
            row_sums[c] = {dot_bytes(0x010101, high[c], 0), dot_bytes(0x010101, low[c], 0)};
        }
    }

    __device__ __forceinline__ int sample(const Packed<4> &pixels, int index) const {
        uint32_t pixel = pixels.words[index / Channels];
        int c = index % Channels;
        if (c == 3)
            return pixel >> 24;
        if (In >= 3)
            return IP_RECOLORED(dot_bytes(pixel, high[c], 0), dot_bytes(pixel, low[c], offsets[c]));
        int gray = pixel & 255;
        return IP_RECOLORED(gray * row_sums[c].high, gray * row_sums[c].low + offsets[c]);
    }

    __device__ __forceinline__ Packed<Channels> operator()(const Packed<In> &group, GroupPlace) const {
        Packed<4> pixels = as_rgba(group);
        Packed<Channels> result;
#pragma unroll
        for (int i = 0; i < Channels * VECTOR; i += 4)
            result.words[i / 4] =
                pack_clipped(sample(pixels, i), sample(pixels, i + 1), sample(pixels, i + 2), sample(pixels, i + 3));
        return result;
    }
};

} // namespace

void ip_recolor_launch(const ip_launch *launch) {
    with_channels(launch->host_tasks[0].source.shape.channels,
                  [&](auto channels) { launch_map<Recolor<decltype(channels)::value>>(launch); });
}
