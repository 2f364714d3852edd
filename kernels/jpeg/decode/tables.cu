// Builds the look-up tables from the files' own segments, one thread block for each pair of codes.
#include "jpeg/decode/job.cuh"
#include "jpeg/decode/steps.cuh"

namespace jpeg_decode {
namespace {

__global__ void __launch_bounds__(SYMBOL_THREADS)
    build_jpeg_tables(const Job *jobs, const __grid_constant__ TileMap map) {
    __shared__ uint32_t steps[IP_JPEG_CODE_CLASSES][IP_LOOKUP_SIZE];
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    ip_code_pair &pair = job.pairs[tile.index];
    for (int code_class = 0; code_class < IP_JPEG_CODE_CLASSES; code_class++)
        build_steps(job.file + job.frame.code_pairs[tile.index][code_class], code_class, pair.codes[code_class],
                    [&](uint32_t i, uint32_t step) { pair.steps[code_class][i] = steps[code_class][i] = step; });
    for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += SYMBOL_THREADS) {
        pair.leaps.first[i] = ip_leap_entry(steps[IP_JPEG_DC], steps[IP_JPEG_AC], i);
        pair.leaps.early[i] = ip_leap_entry(steps[IP_JPEG_AC], steps[IP_JPEG_AC], i);
        pair.leaps.late[i] = ip_leap_of(steps[IP_JPEG_AC][i]);
    }
}

} // namespace

void build_tables(const Batch &batch) {
    TileMap map = batch.tiles([](const Job &job) { return job.borrows_pairs ? 0 : job.frame.code_pair_count; });
    enqueue(build_jpeg_tables, {map.total(), SYMBOL_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
