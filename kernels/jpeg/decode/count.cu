// Counts the data bytes and restart markers of each chunk, and finds the marker that ends the scan.
#include "common/scan.cuh"
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

__global__ void __launch_bounds__(CHUNK_THREADS) count_jpeg_bytes(Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    Job &job = jobs[tile.image];
    Span span = read_span(job, tile.index);
    if (span.other_markers)
        atomicMin(&job.end_marker, span.offset + lowest_bit(span.other_markers));
    uint32_t total = block_exclusive_sum<CHUNK_THREADS>(packed_counts(span)).total;
    if (threadIdx.x == 0)
        job.chunk_counts[tile.index] = unpack_counts(total);
}

} // namespace

void count_bytes(const Batch &batch) {
    TileMap map = map_chunks(batch);
    enqueue(count_jpeg_bytes, {map.total(), CHUNK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
