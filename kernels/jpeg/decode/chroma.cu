// Decodes the second and third component into planes, from which the luma step takes each pixel's neighbours.
#include "jpeg/decode/marked_samples.cuh"
#include "jpeg/decode/scans/samples.cuh"

namespace jpeg_decode {
namespace {

template <typename Job>
__global__ void __launch_bounds__(BLOCK_THREADS)
    decode_jpeg_chroma(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    if (!is_marked(job))
        return;
    int component = 1 + static_cast<int>(tile.index % 2);
    BlockPlace place = place_of_thread(job.frame, component, tile.index / 2);
    Samples samples = decode_samples(job, component, place);
    if (!place.exists)
        return;
    Plane plane = job.chroma[component - 1];
    uint8_t *corner = plane.samples + (size_t{place.y} * plane.stride + place.x) * IP_JPEG_BLOCK_SIDE;
#pragma unroll
    for (uint32_t row = 0; row < IP_JPEG_BLOCK_SIDE; row++)
        *reinterpret_cast<uint2 *>(corner + size_t{row} * plane.stride) = samples.rows[row];
}

template <typename Job>
void enqueue_chroma(const BatchOf<Job> &batch) {
    TileMap map =
        batch.tiles([](const Job &job) { return job.frame.color == IP_JPEG_GRAY ? 0 : 2 * tiles_of(job.frame, 1); });
    enqueue(decode_jpeg_chroma<Job>, {map.total(), BLOCK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace

void decode_chroma(const Batch &batch) {
    enqueue_chroma(batch);
}

void decode_chroma(const ScriptBatch &batch) {
    enqueue_chroma(batch);
}

} // namespace jpeg_decode
