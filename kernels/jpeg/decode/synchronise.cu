// Finds the true state at the start of every piece, and the number of blocks in it.
//
// Each piece guesses its entry by walking up to it from a made-up state. A piece is stale while its entry
// differs from its predecessor's exit, and is then walked again from there. When none is stale all are right, because
// the first piece of an interval is. Every round puts at least the first stale piece right, which bounds the time.
#include "common/scan.cuh"
#include "jpeg/decode/walk.cuh"

namespace jpeg_decode {
namespace {

// In flat areas wrong walks never fall into step, so more rounds would only repeat the whole group's work.
constexpr int USUAL_ROUNDS = 6;

__device__ __forceinline__ void walk_piece(const Job &job, const ip_walker &walker, uint32_t index, uint32_t entry) {
    Piece &piece = job.pieces[index];
    uint32_t end = job.pieces[index + 1].start;
    uint16_t *starts = block_starts_of(job, piece.start), *next = starts;
    ip_walk_state state = walk(walker, unpack_state(entry, piece.start), end,
                               [&](uint32_t position) { *next++ = static_cast<uint16_t>(position); });
    job.block_sums[index] = piece.blocks = static_cast<uint32_t>(next - starts);
    piece.entry = static_cast<uint16_t>(entry);
    piece.exit = pack_state(state, end);
}

__device__ __forceinline__ uint32_t entry_after_walk(const ip_walker &walker, uint32_t from, uint32_t cut) {
    return pack_state(walk(walker, {from, 0, 0}, cut, [](uint32_t) {}), cut);
}

__device__ __forceinline__ bool opens_interval(const Job &job, uint32_t piece) {
    return piece == 0 || job.pieces[piece - 1].interval != job.pieces[piece].interval;
}

struct Revision {
    uint32_t piece;
    uint32_t entry;
    bool needed;
};

__device__ __forceinline__ Revision follow_predecessor(const Job &job, uint32_t piece) {
    if (piece >= job.piece_count || opens_interval(job, piece))
        return {piece, 0, false};
    uint32_t entry = job.pieces[piece - 1].exit;
    return {piece, entry, entry != job.pieces[piece].entry};
}

// Gathers the threads' revisions into as few warps as possible and carries them out. False when there were none.
__device__ __forceinline__ bool revise(const Job &job, const ip_walker &walker, Revision revision) {
    __shared__ uint2 queue[PIECE_THREADS];
    BlockSum<uint32_t> sum = block_exclusive_sum<PIECE_THREADS, uint32_t>(revision.needed ? 1 : 0);
    if (revision.needed)
        queue[sum.before] = make_uint2(revision.piece, revision.entry);
    __syncthreads();
    if (threadIdx.x < sum.total)
        walk_piece(job, walker, queue[threadIdx.x].x, queue[threadIdx.x].y);
    __syncthreads();
    return sum.total > 0;
}

// The group's first piece stays as it is: its predecessor belongs to another thread block.
__device__ __forceinline__ void settle_group(const Job &job, const ip_walker &walker, uint32_t piece) {
    int rounds = job.slow_to_settle ? PIECE_THREADS : USUAL_ROUNDS;
    for (int round = 0; round < rounds; round++)
        if (!revise(job, walker, threadIdx.x > 0 ? follow_predecessor(job, piece) : Revision{piece, 0, false}))
            break;
}

__global__ void __launch_bounds__(PIECE_THREADS)
    guess_jpeg_states(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    if (tile.index * PIECE_THREADS >= job.piece_count)
        return;
    ip_walker walker = load_walker(job);
    uint32_t piece = tile.index * PIECE_THREADS + threadIdx.x;
    if (piece < job.piece_count) {
        uint32_t start = job.pieces[piece].start;
        uint32_t interval_start = job.pieces[job.first_pieces[job.pieces[piece].interval]].start;
        uint32_t from = start - min(job.lead_bits, start - interval_start);
        walk_piece(job, walker, piece, entry_after_walk(walker, from, start));
    }
    __syncthreads();
    settle_group(job, walker, piece);
}

// Groups that are shifted by half their size cover the seams between the first ones, all at once.
__global__ void __launch_bounds__(PIECE_THREADS)
    settle_jpeg_seams(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    uint32_t piece = tile.index * PIECE_THREADS + PIECE_THREADS / 2 + threadIdx.x;
    if (__syncthreads_or(threadIdx.x > 0 && follow_predecessor(job, piece).needed))
        settle_group(job, load_walker(job), piece);
}

// In bits, or 0 when none of the next few MCUs starts like this one.
__device__ __forceinline__ uint32_t period_at(const ip_walker &walker, ip_walk_state state, uint32_t stream_end) {
    constexpr int LONGEST_PERIOD = 4;
    uint32_t origin = state.position;
    for (int mcus = 0; mcus < LONGEST_PERIOD; mcus++) {
        state = ip_finish_cycle(&walker, state, stream_end);
        if (ip_window_at(walker.words, state.position) == ip_window_at(walker.words, origin))
            return state.position - origin;
    }
    return 0;
}

// A flat or patterned area repeats its MCUs. So measure the period at the first stale piece, whose entry is now known,
// and guess that a later piece lies a whole number of periods further on, if the bits there look the same.
__device__ __forceinline__ Revision guess_repetition(const Job &job, const ip_walker &walker, uint32_t first_stale,
                                                     Revision revision) {
    uint32_t index = revision.piece, stream_end = job.pieces[job.piece_count].start;
    if (index <= first_stale || index >= job.piece_count ||
        job.pieces[index].interval != job.pieces[first_stale].interval)
        return revision;
    ip_walk_state state = unpack_state(job.pieces[first_stale - 1].exit, job.pieces[first_stale].start);
    state = ip_finish_cycle(&walker, state, stream_end);
    uint32_t origin = state.position, start = job.pieces[index].start;
    if (origin > start || origin >= stream_end)
        return revision;
    uint32_t period = period_at(walker, state, stream_end);
    if (period == 0)
        return revision;
    uint32_t from = start - (start - origin) % period;
    if (ip_window_at(walker.words, from) != ip_window_at(walker.words, origin))
        return revision;
    uint32_t entry = entry_after_walk(walker, from, start);
    return {index, entry, entry != job.pieces[index].entry};
}

// UINT32_MAX when no thread has one. It is a barrier.
__device__ __forceinline__ uint32_t first_piece_to_revise(Revision revision) {
    __shared__ uint32_t first;
    if (threadIdx.x == 0)
        first = UINT32_MAX;
    __syncthreads();
    if (revision.needed)
        atomicMin(&first, revision.piece);
    __syncthreads();
    uint32_t result = first;
    __syncthreads();
    return result;
}

__device__ __forceinline__ uint32_t find_stale_piece(const Job &job, uint32_t from) {
    constexpr uint32_t PIECES_EACH = 8;
    for (; from < job.piece_count; from += PIECES_EACH * PIECE_THREADS) {
        Revision earliest = {0, 0, false};
#pragma unroll
        for (uint32_t i = PIECES_EACH; i-- > 0;) {
            Revision revision = follow_predecessor(job, from + i * PIECE_THREADS + threadIdx.x);
            earliest = revision.needed ? revision : earliest;
        }
        uint32_t first = first_piece_to_revise(earliest);
        if (first != UINT32_MAX)
            return first;
    }
    return UINT32_MAX;
}

// One thread block goes through a whole file and settles what is left, in order.
__global__ void __launch_bounds__(PIECE_THREADS) settle_jpeg_states(const Job *jobs) {
    const Job &job = jobs[blockIdx.x];
    uint32_t first = find_stale_piece(job, 0);
    if (first == UINT32_MAX)
        return;
    ip_walker walker = load_walker(job);
    for (; first != UINT32_MAX; first = find_stale_piece(job, first))
        revise(job, walker, guess_repetition(job, walker, first, follow_predecessor(job, first + threadIdx.x)));
}

size_t piece_groups(const Job &job) {
    return ip_divide_up(job.piece_room, PIECE_THREADS);
}

} // namespace

void synchronise(const Batch &batch) {
    TileMap groups = batch.tiles(piece_groups);
    enqueue(guess_jpeg_states, walking_grid(batch, groups.total()), batch.stream, batch.device_jobs, groups);
    TileMap seams = batch.tiles([](const Job &job) { return piece_groups(job) - 1; });
    enqueue(settle_jpeg_seams, walking_grid(batch, seams.total()), batch.stream, batch.device_jobs, seams);
    enqueue(settle_jpeg_states, walking_grid(batch, batch.count), batch.stream, batch.device_jobs);
}

} // namespace jpeg_decode
