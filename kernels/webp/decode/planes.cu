// Decodes each file's planes with one block of threads. Each of its warps has a step, and follows the one before it by
// a row of macroblocks, so that all else takes place while the tokens are read.
#include "webp/decode/loop_filter.cuh"
#include "webp/decode/modes.cuh"
#include "webp/decode/predict.cuh"
#include "webp/decode/tokens.cuh"

#include <string.h>

namespace webp_decode {
namespace {

enum Step { MODES, TOKENS, SAMPLES, FILTER };
constexpr int THREADS = STEPS * WARP;

struct Shared {
    Job job;
    ModeMemory modes;
    TokenMemory tokens;
    PredictionMemory prediction;
};

template <typename T>
__device__ __forceinline__ void copy_together(T &target, const T &source) {
    for (size_t i = threadIdx.x; i < sizeof(T); i += THREADS)
        reinterpret_cast<uint8_t *>(&target)[i] = reinterpret_cast<const uint8_t *>(&source)[i];
}

__device__ __forceinline__ void prepare(Shared &shared, const Job &job, const ModeChances &chances) {
    int thread = static_cast<int>(threadIdx.x);
    copy_together(shared.job, job);
    copy_together(shared.modes.chances, chances);
    for (int column = thread; column < job.columns; column += THREADS)
        shared.modes.above[column] = shared.tokens.above[column] = 0;
    for (int block = thread; block < 2 * job.columns * BLOCKS; block += THREADS)
        job.blocks[block] = {};
    int kind = thread / WARP;
    if (lane() <= BLOCK_AREA)
        shared.tokens.openings[kind][lane()] = opening_of(job.frame, kind, lane());
    if (thread < job.frame.partition_count)
        shared.tokens.readers[thread].start(job.file, job.frame.tokens[thread]);
    if (thread == 0)
        shared.modes.reader.start(job.file, job.frame.modes);
}

__device__ __forceinline__ bool run_step(Shared &shared, int step, int row) {
    switch (step) {
    case MODES:
        return lane() > 0 || read_modes(shared.job, row, shared.modes);
    case TOKENS:
        return lane() > 0 || read_tokens(shared.job, row, shared.tokens);
    case SAMPLES:
        return reconstruct(shared.job, row, shared.prediction);
    default:
        filter_row(shared.job, row);
        return true;
    }
}

__global__ void __launch_bounds__(THREADS, 8)
    decode_webp_planes(const Job *jobs, const __grid_constant__ ModeChances chances) {
    static_assert(STEPS == IP_VP8_BLOCK_KINDS);
    __shared__ Shared shared;
    prepare(shared, jobs[blockIdx.x], chances);
    __syncthreads();
    int step = static_cast<int>(threadIdx.x / WARP), rows = shared.job.rows;
    for (int row = -step; row < rows + STEPS - 1 - step; row++) {
        bool regular = row < 0 || row >= rows || run_step(shared, step, row);
        if (!__syncthreads_and(regular)) {
            if (threadIdx.x == 0)
                shared.job.outcome->decoder_rejected = 1;
            return;
        }
    }
}

} // namespace

void enqueue_planes(const Job *jobs, int count, void *stream) {
    ModeChances chances;
    memcpy(&chances, IP_VP8_MODE_CHANCES, sizeof chances);
    enqueue(decode_webp_planes, {static_cast<uint32_t>(count), THREADS}, stream, jobs, chances);
}

} // namespace webp_decode
