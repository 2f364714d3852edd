// Decodes the first component and, while a thread still holds its block, makes the finished pixels of it.
#include "jpeg/decode/marked_samples.cuh"
#include "jpeg/decode/rows.cuh"
#include "jpeg/decode/scans/samples.cuh"
#include "jpeg/decode/upsample.cuh"

namespace jpeg_decode {
namespace {

// A warp's workspace once the coefficients are spent. With the samples here, the loop over rows need not be unrolled.
struct RowSpace {
    uint2 luma[IP_JPEG_BLOCK_SIDE][WARP];
    uint2 exchange[ColorWriter::PARTS * WARP];
};
static_assert(sizeof(RowSpace) <= sizeof(Workspace));

// libjpeg's conversion, with 16 fractional bits. The constants take in the rounding and the chroma's offset of 128.
__device__ __forceinline__ Pixel from_ycbcr(int luma, int blue, int red) {
    constexpr int RED = 91881, BLUE = 116130, GREEN_BY_BLUE = -22554, GREEN_BY_RED = -46802, HALF = 32768;
    constexpr int GREEN_OFFSET = HALF - 128 * (GREEN_BY_BLUE + GREEN_BY_RED);
    return {luma + ((RED * red + (HALF - 128 * RED)) >> 16),
            luma + ((GREEN_BY_BLUE * blue + GREEN_BY_RED * red + GREEN_OFFSET) >> 16),
            luma + ((BLUE * blue + (HALF - 128 * BLUE)) >> 16)};
}

struct ChromaRow {
    uint2 blue, red;
};

template <typename Writer, int Across, int Down, ip_jpeg_color Color = IP_JPEG_YCBCR>
__device__ __forceinline__ void write_rows(const Picture &job, BlockPlace place, RowSpace &space) {
    Writer writer(job.target, place, space.exchange);
    Upsampler<Across, Down> upsampler(job.frame, place);
    Plane blue_plane = job.chroma[0], red_plane = job.chroma[1];
    auto load = [&](int row) { return ChromaRow{upsampler.load(blue_plane, row), upsampler.load(red_plane, row)}; };
    auto write = [&](int row, ChromaRow nearer, ChromaRow further, bool lower) {
        int blue[IP_JPEG_BLOCK_SIDE], red[IP_JPEG_BLOCK_SIDE];
        upsampler.expand(nearer.blue, further.blue, lower, blue);
        upsampler.expand(nearer.red, further.red, lower, red);
        uint2 samples = space.luma[row][threadIdx.x % WARP];
        Pixel pixels[IP_JPEG_BLOCK_SIDE];
#pragma unroll
        for (uint32_t x = 0; x < IP_JPEG_BLOCK_SIDE; x++) {
            int luma = static_cast<int>(__byte_perm(x < 4 ? samples.x : samples.y, 0, 0x4440 + x % 4));
            pixels[x] = Color == IP_JPEG_RGB ? Pixel{luma, blue[x], red[x]} : from_ycbcr(luma, blue[x], red[x]);
        }
        writer.append(pixels);
    };

    int top = static_cast<int>(place.y) * (IP_JPEG_BLOCK_SIDE / Down);
    ChromaRow here = load(top), above = Down == 2 ? load(top - 1) : here;
#pragma unroll 1
    for (int row = 0; row < IP_JPEG_BLOCK_SIDE / Down; row++) {
        ChromaRow below = load(top + row + 1);
        write(row * Down, here, Down == 2 ? above : here, false);
        if (Down == 2)
            write(row * Down + 1, here, below, true);
        above = here;
        here = below;
    }
}

template <typename Writer>
__device__ __forceinline__ void write_colors(const Picture &job, BlockPlace place, RowSpace &space) {
    const ip_jpeg_component *components = job.frame.components;
    bool wide = components[0].across > components[1].across, tall = components[0].down > components[1].down;
    if (wide && tall)
        write_rows<Writer, 2, 2>(job, place, space);
    else if (components[0].across == 4)
        write_rows<Writer, 4, 1>(job, place, space);
    else if (wide)
        write_rows<Writer, 2, 1>(job, place, space);
    else if (tall)
        write_rows<Writer, 1, 2>(job, place, space);
    else if (job.frame.color == IP_JPEG_RGB)
        write_rows<Writer, 1, 1, IP_JPEG_RGB>(job, place, space);
    else
        write_rows<Writer, 1, 1>(job, place, space);
}

template <typename Job>
__global__ void __launch_bounds__(BLOCK_THREADS)
    decode_jpeg_luma(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    if (!is_marked(job))
        return;
    BlockPlace place = place_of_thread(job.frame, 0, tile.index);
    Samples samples = decode_samples(job, 0, place);
    if (job.frame.color == IP_JPEG_GRAY) {
        Strip strip(job.target, place, 1, 0);
        size_t stride = job.target.stride;
#pragma unroll
        for (uint2 row : samples.rows)
            strip.append(row, stride);
        return;
    }
    auto &space = reinterpret_cast<RowSpace &>(workspace_of_warp());
    __syncwarp();
#pragma unroll
    for (int row = 0; row < IP_JPEG_BLOCK_SIDE; row++)
        space.luma[row][threadIdx.x % WARP] = samples.rows[row];
    if (job.target.shape.channels == 1)
        write_colors<GrayWriter>(job, place, space);
    else
        write_colors<ColorWriter>(job, place, space);
}

template <typename Job>
void enqueue_luma(const BatchOf<Job> &batch) {
    TileMap map = batch.tiles([](const Job &job) { return tiles_of(job.frame, 0); });
    enqueue(decode_jpeg_luma<Job>, {map.total(), BLOCK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace

void decode_luma(const Batch &batch) {
    enqueue_luma(batch);
}

void decode_luma(const ScriptBatch &batch) {
    enqueue_luma(batch);
}

} // namespace jpeg_decode
