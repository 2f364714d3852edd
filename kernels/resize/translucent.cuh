// The product for images with alpha. Colours are weighted by it, but the plain result stands where the divisor is not
// positive or all taps have one alpha.
#pragma once

#include "resize/product.cuh"

// Σ w for a lane's two targets, which the rounding of the weights takes away from 2^IP_WEIGHT_BITS.
struct WeightTotals {
    int of[2];
    bool far_off; // then a level does not show in the top bits of its sum

    __device__ __forceinline__ explicit WeightTotals(const Panel &panel) {
        SampleSums sums;
        const StepWeights *step = panel.steps;
#pragma unroll 1
        for (int first = panel.start; first < panel.end; first += IP_PANEL_STEP_TAPS)
            sums.add((step++)->of_lane(), make_uint2(0x01010101, 0x01010101));
        of[0] = sums.at(0);
        of[1] = sums.at(2);
        far_off = max(abs(of[0] - 2 * IP_WEIGHT_HALF), abs(of[1] - 2 * IP_WEIGHT_HALF)) >= IP_WEIGHT_HALF / UINT8_MAX;
    }

    // Few other sums are a whole multiple of the total.
    __device__ __forceinline__ bool may_be_of_one_alpha(int alpha_sum, int place) const {
        uint32_t level = (alpha_sum + IP_WEIGHT_HALF) >> IP_WEIGHT_BITS;
        return far_off | (static_cast<uint32_t>(alpha_sum) == level * of[place / 2]);
    }
};

// Σ w·a at a lane's places.
template <typename Band>
struct Divisors {
    int at[Band::PARTS][4];
};

// Returns whether the alpha rule may want the plain result anywhere.
template <typename Band>
__device__ __forceinline__ bool weigh_by_alpha(const WeightTotals &totals, const Panel &panel, const Band &band,
                                               Results &results, Divisors<Band> &divisors) {
    constexpr int COLORS = Band::CHANNELS - 1;
    SampleSums alphas[Band::PARTS];
    ColorSums colors[Band::PARTS][COLORS];
    band.template for_each_step<false>(panel, [&](const LaneWeights &digits, const Samples &samples) {
#pragma unroll
        for (int part = 0; part < Band::PARTS; part++) {
            const uint2 *planes = samples.planes + part * Band::CHANNELS;
            alphas[part].add(digits, planes[COLORS]);
#pragma unroll
            for (int c = 0; c < COLORS; c++)
                colors[part][c].add(digits, {planes[c], planes[COLORS]});
        }
    });
    bool in_doubt = false;
#pragma unroll
    for (int place = 0; place < 4; place++) {
        int levels[IP_MAX_CHANNELS];
#pragma unroll
        for (int part = 0; part < Band::PARTS; part++) {
            int divisor = divisors.at[part][place] = alphas[part].at(place);
#pragma unroll
            for (int c = 0; c < COLORS; c++)
                levels[part * Band::CHANNELS + c] = ip_unclipped_quotient(colors[part][c].at(place), divisor);
            levels[part * Band::CHANNELS + COLORS] = alphas[part].level(place);
            in_doubt |= (divisor <= 0) | totals.may_be_of_one_alpha(divisor, place);
        }
        results.at[place] = pack_clipped(levels[0], levels[1], levels[2], levels[3]);
    }
    return band.anywhere(in_doubt);
}

template <typename Band>
__device__ __forceinline__ bool has_one_alpha(const Pass &pass, const Panel &panel, const Band &band, int part,
                                              int place) {
    const ip_span taps = pass.spans[panel.target_of_lane(place / 2)];
    auto alpha = [&](int tap) {
        return band.pixel(part, threadIdx.x % 4 * 2 + place % 2, taps.first + tap)[Band::CHANNELS - 1];
    };
    int same = 1;
#pragma unroll 1
    while (same < taps.count && alpha(same) == alpha(0))
        same++;
    return same >= taps.count;
}

template <typename Band>
__device__ __forceinline__ void settle(const Divisors<Band> &divisors, const WeightTotals &totals, const Pass &pass,
                                       const Panel &panel, const Band &band, const Results &plain, Results &results) {
#pragma unroll
    for (int i = 0; i < 4 * Band::PARTS; i++) {
        int part = i / 4, place = i % 4, divisor = divisors.at[part][place];
        uint32_t bytes = ~0U >> (32 - 8 * Band::CHANNELS) << 8 * Band::CHANNELS * part;
        uint32_t differences = (results.at[place] ^ plain.at[place]) & bytes;
        if (divisor <= 0 || (differences && totals.may_be_of_one_alpha(divisor, place) &&
                             has_one_alpha(pass, panel, band, part, place)))
            results.at[place] ^= differences;
    }
}

// Most bands need only the plain or only the weighted sums, and mostly the same as the band before.
struct AlphaProduct {
    WeightTotals totals;
    bool translucent = false;

    __device__ __forceinline__ explicit AlphaProduct(const Panel &panel) : totals(panel) {}

    template <typename Band>
    __device__ __forceinline__ Results operator()(const Pass &pass, const Panel &panel, const Band &band) {
        for (;; translucent = true) {
            Results weighted = {}, plain;
            Divisors<Band> divisors = {};
            if (translucent && !weigh_by_alpha(totals, panel, band, weighted, divisors))
                return weighted;
            if (!filter_plainly(panel, band, plain)) {
                translucent = false;
                return plain;
            }
            if (translucent) {
                settle(divisors, totals, pass, panel, band, plain, weighted);
                return weighted;
            }
        }
    }
};
