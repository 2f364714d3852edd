// Builds the look-up tables from the files' own segments, one thread block for each pair of codes.
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

constexpr int THREADS = 256; // one for each symbol

__device__ void build_steps(const uint8_t *counts, int code_class, ip_code_pair &pair, uint32_t *steps) {
    __shared__ ip_canonical_code code;
    ip_canonical_code &kept = pair.codes[code_class];
    int thread = static_cast<int>(threadIdx.x);
    ip_describe_symbol(&code, counts, code_class, thread);
    kept.steps[thread] = code.steps[thread];
    if (thread < IP_JPEG_LONGEST_CODE) {
        ip_describe_codes(&code, counts, thread + 1);
        kept.limit[thread] = code.limit[thread];
        kept.rank_offset[thread] = code.rank_offset[thread];
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += THREADS)
        pair.steps[code_class][i] = steps[i] = ip_step_entry(&code, i);
    __syncthreads();
}

__global__ void __launch_bounds__(THREADS) build_jpeg_tables(const Job *jobs, const __grid_constant__ TileMap map) {
    __shared__ uint32_t steps[IP_JPEG_CODE_CLASSES][IP_LOOKUP_SIZE];
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    ip_code_pair &pair = job.pairs[tile.index];
    for (int code_class = 0; code_class < IP_JPEG_CODE_CLASSES; code_class++)
        build_steps(job.file + job.frame.code_pairs[tile.index][code_class], code_class, pair, steps[code_class]);
    for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += THREADS) {
        pair.leaps.first[i] = ip_leap_entry(steps[IP_JPEG_DC], steps[IP_JPEG_AC], i);
        pair.leaps.early[i] = ip_leap_entry(steps[IP_JPEG_AC], steps[IP_JPEG_AC], i);
        pair.leaps.late[i] = ip_leap_of(steps[IP_JPEG_AC][i]);
    }
}

} // namespace

void build_tables(const Batch &batch) {
    TileMap map = batch.tiles([](const Job &job) { return job.borrows_pairs ? 0 : job.frame.code_pair_count; });
    enqueue(build_jpeg_tables, {map.total(), THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
