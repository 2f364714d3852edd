// Undoes the row filters and checks the Adler-32, one block an image. A byte waits for its left and upper neighbours,
// so each thread takes a row, one vector behind the thread above it, and at its end the next row that nobody has.
#include "common/packed.cuh"
#include "common/scan.cuh"
#include "png/bytes.cuh"
#include "png/decode/batch.cuh"

namespace png::decode {
namespace {

constexpr int THREADS = 512;
constexpr int LEAD = 2; // steps from loading a vector to unfiltering what starts in it

using Vector = Packed<1>;

// The 16 bytes from byte `skew` of `low` on.
__device__ __forceinline__ Vector realigned(const Vector &low, const Vector &high, uint32_t skew) {
    uint32_t words[8];
#pragma unroll
    for (int i = 0; i < 8; i++)
        words[i] = i < 4 ? low.words[i] : high.words[i - 4];
#pragma unroll
    for (int i = 0; i < 6; i++)
        words[i] = skew & 8 ? words[i + 2] : words[i];
#pragma unroll
    for (int i = 0; i < 5; i++)
        words[i] = skew & 4 ? words[i + 1] : words[i];
    Vector result;
#pragma unroll
    for (int i = 0; i < 4; i++)
        result.words[i] = __funnelshift_r(words[i], words[i + 1], 8 * skew);
    return result;
}

// `left` and `corner` are the words before the result and before `above`. With zeros for the neighbours that a filter
// ignores, Paeth is also None, Sub and Up.
template <int Channels>
__device__ __forceinline__ Vector unfilter_vector(uint32_t type, const Vector &residuals, const Vector &above,
                                                  uint32_t left, uint32_t corner) {
    int uses_corner = type == IP_PNG_PAETH ? 0xFF : 0, uses_left = type == IP_PNG_SUB ? 0xFF : uses_corner;
    int uses_above = type == IP_PNG_UP ? 0xFF : uses_corner;
    int here[4 + VECTOR], up[4 + VECTOR];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        here[i] = static_cast<int>(left >> 8 * i & 0xFF);
        up[i] = static_cast<int>(corner >> 8 * i & 0xFF);
    }
#pragma unroll
    for (int i = 4; i < 4 + VECTOR; i++) {
        up[i] = static_cast<int>(above.byte(i - 4));
        int before = here[i - Channels];
        int predicted = ip_png_paeth(before & uses_left, up[i] & uses_above, up[i - Channels] & uses_corner);
        predicted = type == IP_PNG_AVERAGE ? (before + up[i]) >> 1 : predicted;
        here[i] = static_cast<int>((residuals.words[i / 4 - 1] >> 8 * (i % 4)) + predicted) & 0xFF;
    }
    return pack_each<1>([&](int i) { return static_cast<uint32_t>(here[4 + i]); });
}

// Adler-32's two sums over a thread's bytes. `bytes_left` counts from the vector to the end of the stream.
struct Adler {
    uint64_t sum = 0, weighted = 0;

    __device__ __forceinline__ void add(const Vector &bytes, int count, uint32_t bytes_left) {
        uint32_t total = 0, by_position = 0;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            uint32_t word = bytes.words[i] & bytes_before(count, i);
            total = __dp4a(word, 0x01010101U, total);
            by_position = __dp4a(word, 0x03020100U + 0x04040404U * i, by_position);
        }
        sum += total;
        weighted += uint64_t{total} * bytes_left - by_position;
    }
};

// False for an unknown filter.
template <int Channels>
__device__ __forceinline__ bool unfilter_rows(const Image &image, uint4 (&finished)[2][THREADS], Adler &adler) {
    const ip_image target = image.stored;
    const uint8_t *filtered = image.filtered;
    uint32_t filtered_bytes = image.filtered_bytes;
    int row_bytes = ip_row_bytes(target.shape), vectors = (row_bytes + VECTOR - 1) / VECTOR;
    int height = target.shape.height, thread = static_cast<int>(threadIdx.x);
    // The first thread loads the last one's row a step before it needs it.
    int period = max(vectors, THREADS) + LEAD;
    int steps = (height - 1) / THREADS * period + (height - 1) % THREADS + vectors + LEAD;

    Vector low = {}, high = {}, wrapped = {};
    uint32_t type = 0, left = 0, corner = 0;
    bool valid = true;
    for (int step = 0, y = thread, column = -LEAD - thread; step < steps; step++) {
        if (y < height && column >= -LEAD && column < vectors) {
            uint32_t row_start = y * (row_bytes + 1) + 1, offset = row_start + column * VECTOR;
            auto *row = reinterpret_cast<uint4 *>(target.pixels + y * target.stride);
            Vector residuals = realigned(low, high, offset), above = wrapped;
            low = high;
            high = load_packed<1>(filtered + (offset + LEAD * VECTOR) / VECTOR * VECTOR);
            if (thread == 0 && y > 0 && column >= -1 && column + 1 < vectors)
                wrapped.set_vector(0, (row - target.stride / VECTOR)[column + 1]);
            if (column == -LEAD) {
                type = filtered[row_start - 1];
                left = corner = 0;
            } else if (column == -1) {
                valid &= type < IP_PNG_FILTERS;
                adler.sum += type;
                adler.weighted += uint64_t{type} * (filtered_bytes - row_start + 1);
            } else {
                if (thread > 0)
                    above.set_vector(0, finished[1 - step % 2][thread - 1]);
                adler.add(residuals, min(row_bytes - column * VECTOR, VECTOR), filtered_bytes - offset);
                Vector result = unfilter_vector<Channels>(type, residuals, above, left, corner);
                row[column] = finished[step % 2][thread] = result.vector(0);
                left = result.words[3];
                corner = above.words[3];
            }
        }
        if (++column == period - LEAD) {
            column = -LEAD;
            y += THREADS;
        }
        __syncthreads();
    }
    return valid;
}

__global__ void __launch_bounds__(THREADS) png_unfilter(const Image *images) {
    __shared__ uint4 finished[2][THREADS];
    const Image &image = images[blockIdx.x];
    if (image.outcome->decoder_rejected)
        return;
    Adler adler;
    int channels = image.stored.shape.channels;
    bool valid = channels == 1   ? unfilter_rows<1>(image, finished, adler)
                 : channels == 2 ? unfilter_rows<2>(image, finished, adler)
                 : channels == 3 ? unfilter_rows<3>(image, finished, adler)
                                 : unfilter_rows<4>(image, finished, adler);
    uint64_t low = (1 + block_exclusive_sum<THREADS>(adler.sum).total) % IP_ADLER_MODULUS;
    uint64_t high = (image.filtered_bytes + block_exclusive_sum<THREADS>(adler.weighted).total) % IP_ADLER_MODULUS;
    if (!valid || (threadIdx.x == 0 && (high << 16 | low) != ip_png_number(image.packed + image.packed_bytes - 4)))
        image.outcome->decoder_rejected = 1;
}

} // namespace

void enqueue_unfilter(const Image *images, int count, void *stream) {
    enqueue(png_unfilter, {static_cast<uint32_t>(count), THREADS}, stream, images);
}

} // namespace png::decode
