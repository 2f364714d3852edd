// A warp's product of one panel with one band of lines, which are rows or columns.
//
// A Band says how the lines lie in memory. It has PLANES matrices of samples, each of BAND_LINES lines: PARTS groups of
// lines, with CHANNELS planes each.
//
//     const uint8_t *pixel(int part, int line, int tap) const;
//     template <bool TrueAlphas> void for_each_step(const Panel &, Body body) const;   // body(digits, samples)
//     bool anywhere(bool here) const;                                                  // among lanes that decide alike
//
// The samples are the lane's taps of the step, in line lane / 4. Those beyond the panel's end have no weight and may
// hold anything, except that with TrueAlphas their alpha is that of an earlier tap.
#pragma once

#include "common/dot.cuh"
#include "resize/panels.cuh"
#include "resize/sums.cuh"
#include "resize/window.cuh"

constexpr int BAND_LINES = 8;

struct Pass {
    ip_image source, target;
    const ip_span *spans; // of the targets
    int across;
};

struct Samples {
    uint2 planes[IP_MAX_CHANNELS];
};

// A byte for each plane, at a lane's places: its first target in lines 2 * (lane % 4) and the next, then its second.
struct Results {
    uint32_t at[4];
};

// Takes alpha as one more channel. Returns whether it changes along any line.
template <typename Band>
__device__ __forceinline__ bool filter_plainly(const Panel &panel, const Band &band, Results &results) {
    constexpr int PARTS_WITH_ALPHA = Band::CHANNELS % 2 ? 0 : Band::PARTS, ALPHA = Band::CHANNELS - 1;
    uint32_t first_alphas[Band::PARTS], changes = 0;
#pragma unroll
    for (int part = 0; part < PARTS_WITH_ALPHA; part++)
        first_alphas[part] = band.pixel(part, threadIdx.x % WARP / 4, panel.start)[ALPHA] * 0x01010101U;
    SampleSums sums[IP_MAX_CHANNELS];
    band.template for_each_step<true>(panel, [&](const LaneWeights &digits, const Samples &samples) {
#pragma unroll
        for (int plane = 0; plane < Band::PLANES; plane++)
            sums[plane].add(digits, samples.planes[plane]);
#pragma unroll
        for (int part = 0; part < PARTS_WITH_ALPHA; part++) {
            uint2 alphas = samples.planes[part * Band::CHANNELS + ALPHA];
            changes |= (alphas.x ^ first_alphas[part]) | (alphas.y ^ first_alphas[part]);
        }
    });
#pragma unroll
    for (int place = 0; place < 4; place++)
        results.at[place] =
            pack_clipped(sums[0].level(place), sums[1].level(place), sums[2].level(place), sums[3].level(place));
    return PARTS_WITH_ALPHA && band.anywhere(changes != 0);
}

struct PlainProduct {
    __device__ __forceinline__ explicit PlainProduct(const Panel &) {}

    template <typename Band>
    __device__ __forceinline__ Results operator()(const Pass &, const Panel &panel, const Band &band) {
        Results results;
        filter_plainly(panel, band, results);
        return results;
    }
};
