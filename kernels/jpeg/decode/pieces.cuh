// What the kernels that give a thread to each piece share.
#pragma once

#include "jpeg/decode/job.cuh"

namespace jpeg_decode {

constexpr int PIECE_THREADS = 128;

// A state is packed relative to the cut before it, so a piece's exit can be compared with the next one's entry.
constexpr uint32_t PHASE_BITS = 3;

__device__ __forceinline__ uint32_t pack_state(ip_walk_state state, uint32_t cut) {
    return (state.position - cut) << PHASE_BITS | state.phase;
}

__device__ __forceinline__ ip_walk_state unpack_state(uint32_t packed, uint32_t cut) {
    return {cut + (packed >> PHASE_BITS), packed % (1U << PHASE_BITS)};
}

__device__ __forceinline__ bool opens_interval(const Job &job, uint32_t piece) {
    return piece == 0 || job.pieces[piece - 1].interval != job.pieces[piece].interval;
}

// Copies the job's leaps to dynamic shared memory. It is a barrier.
__device__ __forceinline__ ip_walker load_walker(const Job &job) {
    auto *leaps = dynamic_shared<uint4>();
    const auto *source = reinterpret_cast<const uint4 *>(job.tables->leaps);
    uint32_t count = job.frame.code_pair_count * IP_JPEG_CODE_CLASSES * IP_LOOKUP_SIZE / 4;
#pragma unroll 4
    for (uint32_t i = threadIdx.x; i < count; i += PIECE_THREADS)
        leaps[i] = __ldg(source + i);
    __syncthreads();
    return {job.words, reinterpret_cast<const uint32_t *>(leaps), job.tables->codes, job.order};
}

inline Grid walking_grid(const Batch &batch, uint32_t blocks) {
    int pairs = 1;
    for (int i = 0; i < batch.count; i++)
        pairs = ip_max(pairs, batch.jobs[i].frame.code_pair_count);
    return {blocks, PIECE_THREADS, sizeof(uint32_t) * IP_LOOKUP_SIZE * IP_JPEG_CODE_CLASSES * pairs};
}

inline size_t piece_groups(const Job &job) {
    return ip_divide_up(job.piece_room, PIECE_THREADS);
}

} // namespace jpeg_decode
