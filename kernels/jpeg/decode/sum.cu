// Turns a number for each piece into the sum of those before it, with one thread block for each file.
#include "common/scan.cuh"
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

constexpr int THREADS = 256;
constexpr uint32_t PIECES_EACH = 8;

__global__ void __launch_bounds__(THREADS) sum_jpeg_pieces(Job *jobs, bool of_dc) {
    Job &job = jobs[blockIdx.x];
    uint64_t *sums = of_dc ? job.dc_sums : job.block_sums, carried = 0;
    uint32_t count = job.piece_count;
    // The next kernels set the outcome while they run, so they need a verdict that all their threads see alike.
    if (of_dc && threadIdx.x == 0)
        job.marked = !job.outcome->decoder_rejected;
    for (uint32_t base = 0; base < count; base += THREADS * PIECES_EACH) {
        uint32_t first = base + threadIdx.x * PIECES_EACH;
        uint64_t before[PIECES_EACH], own = 0;
#pragma unroll
        for (uint32_t i = 0; i < PIECES_EACH; i++) {
            before[i] = own;
            own += first + i < count ? sums[first + i] : 0;
        }
        BlockSum<uint64_t> sum = block_exclusive_sum<THREADS>(own);
#pragma unroll
        for (uint32_t i = 0; i < PIECES_EACH; i++)
            if (first + i < count)
                sums[first + i] = carried + sum.before + before[i];
        carried += sum.total;
    }
}

} // namespace

void sum_block_counts(const Batch &batch) {
    enqueue(sum_jpeg_pieces, {static_cast<uint32_t>(batch.count), THREADS}, batch.stream, batch.device_jobs, false);
}

void sum_dc_differences(const Batch &batch) {
    enqueue(sum_jpeg_pieces, {static_cast<uint32_t>(batch.count), THREADS}, batch.stream, batch.device_jobs, true);
}

} // namespace jpeg_decode
