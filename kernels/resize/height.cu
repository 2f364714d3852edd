// The pass along the columns. A line is a column of four bytes, each of which belongs to a plane. Without alpha the
// channels do not matter, so RGB goes as gray.
#include "common/separate.cuh"
#include "resize/pass.cuh"

namespace {

constexpr int LINE_BYTES = 4, BAND_BYTES = BAND_LINES * LINE_BYTES, STRIP_BYTES = PASS_WARPS * BAND_BYTES;

__device__ __forceinline__ int row_bytes(const Pass &pass) {
    return pass.target.shape.width * pass.target.shape.channels;
}

// Where the target starts in a source row. After a crop that may be anywhere.
__device__ __forceinline__ int margin_bytes(const Pass &pass) {
    return pass.across * pass.target.shape.channels;
}

template <int Channels>
struct ColumnBand {
    static constexpr int CHANNELS = Channels, PLANES = LINE_BYTES, PARTS = PLANES / Channels;

    const Pass &pass;
    int left; // in bytes

    __device__ __forceinline__ ColumnBand(const Pass &whole, uint32_t strip, uint32_t warp)
        : pass(whole), left(strip * STRIP_BYTES + warp * BAND_BYTES) {}

    __device__ __forceinline__ bool exists() const {
        return left < row_bytes(pass);
    }

    // A narrow band repeats its last line.
    template <typename View>
    __device__ __forceinline__ const uint8_t *pixel_in(View view, int part, int line, int tap) const {
        int at = min(left + line * LINE_BYTES, (row_bytes(pass) - 1) & -LINE_BYTES) + part * Channels;
        return view.at(margin_bytes(pass) + at, tap);
    }

    template <bool TrueAlphas>
    __device__ __forceinline__ Samples load(StagedView view, int first, int end) const {
        int skew = Channels == LINE_BYTES ? 0 : margin_bytes(pass) & (LINE_BYTES - 1);
        auto word = [&](int tap, int number) {
            const uint8_t *line =
                pixel_in(view, 0, threadIdx.x % WARP / 4, min(first + tap_of_lane(false, tap), end - 1));
            return *reinterpret_cast<const uint32_t *>(line + (number * LINE_BYTES - skew));
        };
        uint32_t words[LANE_TAPS], early[PLANES], late[PLANES];
#pragma unroll
        for (int tap = 0; tap < LANE_TAPS; tap++)
            words[tap] = word(tap, 0);
        if (skew) {
#pragma unroll
            for (int tap = 0; tap < LANE_TAPS; tap++)
                words[tap] = __funnelshift_r(words[tap], word(tap, 1), 8 * skew);
        }
        separate_channels<PLANES>(words, early);
        separate_channels<PLANES>(words + 4, late);
        Samples samples;
#pragma unroll
        for (int plane = 0; plane < PLANES; plane++)
            samples.planes[plane] = make_uint2(early[plane], late[plane]);
        return samples;
    }

    __device__ __forceinline__ void store(const Panel &panel, const Results &results) const {
        int at = left + threadIdx.x % 4 * 2 * LINE_BYTES;
#pragma unroll
        for (int i = 0; i < 2; i++) {
            int y = panel.target_of_lane(i);
            if (y <= panel.last_target && at < row_bytes(pass))
                *reinterpret_cast<uint2 *>(pass.target.pixels + y * pass.target.stride + at) =
                    make_uint2(results.at[2 * i], results.at[2 * i + 1]);
        }
    }
};

template <int Channels>
struct Columns {
    static constexpr bool ALONG_ROWS = false;
    static constexpr int CHANNELS = Channels, PANELS = 1, THREADS_A_ROW = STRIP_BYTES / VECTOR, COPIES_A_ROW = 1;
    // Puts the four rows that are read together in different banks.
    static constexpr uint32_t PITCH_UNIT = BAND_BYTES;

    using Lines = ColumnBand<Channels>;
    using InChunks = Columns;

    static __host__ __device__ uint32_t strips(ip_shape target) {
        return (target.width * target.channels + STRIP_BYTES - 1U) / STRIP_BYTES;
    }

    static __host__ __device__ size_t window_width(size_t) {
        return STRIP_BYTES;
    }

    static __host__ __device__ size_t window_rows(size_t taps) {
        return taps;
    }

    static __device__ __forceinline__ Window window(const Pass &pass, uint32_t strip, int start, int end) {
        int left = strip * STRIP_BYTES,
            right = min(left + STRIP_BYTES, (row_bytes(pass) + LINE_BYTES - 1) & -LINE_BYTES);
        return {margin_bytes(pass) + left, margin_bytes(pass) + right, start, end};
    }
};

} // namespace

void ip_resize_height_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        launch_pass<Columns<CHANNELS == 3 ? 1 : CHANNELS>>(launch);
    });
}
