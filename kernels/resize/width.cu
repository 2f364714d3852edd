// The pass along the rows.
#include "common/separate.cuh"
#include "resize/pass.cuh"

namespace {

// A strip has `Bands` of these, one below the other.
template <int Channels, int Bands>
struct RowBand {
    static constexpr int CHANNELS = Channels, PARTS = IP_MAX_CHANNELS / Channels, PLANES = PARTS * Channels;

    const Pass &pass;
    int top;

    __device__ __forceinline__ RowBand(const Pass &whole, uint32_t strip, uint32_t warp)
        : pass(whole), top((strip * Bands + warp % Bands) * PARTS * BAND_LINES) {}

    __device__ __forceinline__ bool exists() const {
        return Bands == 1 || top < pass.target.shape.height;
    }

    // A short band repeats its last row.
    template <typename View>
    __device__ __forceinline__ const uint8_t *pixel_in(View view, int part, int line, int tap) const {
        return view.at(tap * Channels, pass.across + min(top + part * BAND_LINES + line, pass.target.shape.height - 1));
    }

    static __device__ __forceinline__ void load_words(const uint8_t *pixels, uint32_t (&words)[2 * Channels]) {
        if constexpr (Channels % 2) {
#pragma unroll
            for (int i = 0; i < Channels; i++) {
                uint2 two = *reinterpret_cast<const uint2 *>(pixels + i * sizeof(uint2));
                words[2 * i] = two.x, words[2 * i + 1] = two.y;
            }
        } else {
#pragma unroll
            for (int i = 0; i < Channels / 2; i++) {
                uint4 four = *reinterpret_cast<const uint4 *>(pixels + i * sizeof(uint4));
                words[4 * i] = four.x, words[4 * i + 1] = four.y, words[4 * i + 2] = four.z, words[4 * i + 3] = four.w;
            }
        }
    }

    template <bool TrueAlphas>
    __device__ __forceinline__ Samples load(StagedView view, int first, int end) const {
        int x = min(first + tap_of_lane(true, 0), (end - 1) & -LANE_TAPS);
        // Beyond `end` may be the row's padding, whose alphas would make an opaque image look translucent.
        uint32_t real_or_first = 0x76543210 & __funnelshift_lc(~0U, 0, 4 * (end - x));
        Samples samples;
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            uint32_t words[2 * Channels], early[Channels], late[Channels];
            load_words(pixel_in(view, part, threadIdx.x % WARP / 4, x), words);
            separate_channels<Channels>(words, early);
            separate_channels<Channels>(words + Channels, late);
#pragma unroll
            for (int c = 0; c < Channels; c++)
                samples.planes[part * Channels + c] =
                    TrueAlphas && ip_has_alpha(Channels) && c == Channels - 1
                        ? make_uint2(__byte_perm(early[c], late[c], real_or_first),
                                     __byte_perm(early[c], late[c], real_or_first >> 16))
                        : make_uint2(early[c], late[c]);
        }
        return samples;
    }

    // Two pixels are six bytes. Three of four neighbouring lane groups each store eight.
    __device__ __forceinline__ void store_rgb(uint8_t *row, bool row_exists, int x, uint32_t left,
                                              uint32_t right) const {
        uint32_t next_left = __shfl_down_sync(ALL_LANES, left, 4), next_right = __shfl_down_sync(ALL_LANES, right, 4);
        uint32_t words[] = {__byte_perm(left, right, 0x4210), __byte_perm(right, next_left, 0x5421),
                            __byte_perm(next_left, next_right, 0x6542)};
        int skipped = x % 8, at = x * Channels + skipped;
        if (row_exists && skipped < 6 && at < pass.target.shape.width * Channels)
            *reinterpret_cast<uint2 *>(row + at) = make_uint2(__funnelshift_rc(words[0], words[1], 8 * skipped),
                                                              __funnelshift_rc(words[1], words[2], 8 * skipped));
    }

    __device__ __forceinline__ void store(const Panel &panel, const Results &results) const {
        int x = panel.target_of_lane(0);
#pragma unroll
        for (int i = 0; i < 2 * PARTS; i++) {
            int part = i / 2;
            uint32_t y = top + part * BAND_LINES + threadIdx.x % 4 * 2 + i % 2;
            uint32_t left = results.at[i % 2], right = results.at[2 + i % 2];
            uint8_t *row = pass.target.pixels + y * pass.target.stride;
            bool row_exists = y < static_cast<uint32_t>(pass.target.shape.height);
            if constexpr (Channels == 3)
                store_rgb(row, row_exists, x, left, right);
            else if (!row_exists || x > panel.last_target)
                continue;
            else if constexpr (Channels == 1)
                *reinterpret_cast<uint16_t *>(row + x) = __byte_perm(left, right, 0x40 + 0x11 * part);
            else if constexpr (Channels == 2)
                *reinterpret_cast<uint32_t *>(row + x * Channels) = __byte_perm(left, right, 0x5410 + 0x2222 * part);
            else
                *reinterpret_cast<uint2 *>(row + x * Channels) = make_uint2(left, right);
        }
    }
};

template <int Channels, int Bands = 1>
struct Rows {
    static constexpr bool ALONG_ROWS = true;
    static constexpr int CHANNELS = Channels, PANELS = PASS_WARPS / Bands;
    static constexpr int STRIP_ROWS = Bands * (IP_MAX_CHANNELS / Channels) * BAND_LINES;
    static constexpr int THREADS_A_ROW = Channels < 3 || Bands > 1 ? 8 : 16;
    static constexpr int
        COPIES_A_ROW = Bands > 1 ? (CHUNK_TAPS *Channels + Channels % 2 * LANE_TAPS - 1) / (THREADS_A_ROW * VECTOR) + 1
                       : Channels % 2 ? 4
                                      : 5;
    // Puts the rows that are read together in different banks.
    static constexpr uint32_t PITCH_UNIT = Channels == 4 ? 16 : Channels == 2 ? 64 : 32;

    using Lines = RowBand<Channels, Bands>;
    using InChunks = Rows<Channels, PASS_WARPS>;

    static __host__ __device__ uint32_t strips(ip_shape target) {
        return (target.height + STRIP_ROWS - 1U) / STRIP_ROWS;
    }

    static __host__ __device__ size_t window_width(size_t taps) {
        return ip_round_up(taps, LANE_TAPS) * Channels;
    }

    static __host__ __device__ size_t window_rows(size_t) {
        return STRIP_ROWS;
    }

    static __device__ __forceinline__ Window window(const Pass &pass, uint32_t strip, int start, int end) {
        int top = strip * STRIP_ROWS, bottom = min(top + STRIP_ROWS, pass.target.shape.height);
        return {start * Channels, ((end + LANE_TAPS - 1) & -LANE_TAPS) * Channels, pass.across + top,
                pass.across + bottom};
    }
};

} // namespace

void ip_resize_width_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { launch_pass<Rows<decltype(channels)::value>>(launch); });
}
