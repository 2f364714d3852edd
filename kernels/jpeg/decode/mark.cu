// Gives each block that the walks found its place and its DC value, and checks the block counts. A warp takes a piece.
#include "common/scan.cuh"
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

constexpr int THREADS = 128;
constexpr uint32_t PIECES_PER_TILE = 16;

// Returns the DC differences of the piece, summed.
__device__ __forceinline__ uint64_t mark_piece(const Job &job, const Piece &piece, uint32_t first, uint32_t count) {
    const uint16_t *starts = block_starts_of(job, piece.start);
    const uint32_t *words = job.words;
    const ip_code_pair *pairs = job.pairs;
    ip_mcu_order order = job.order;
    uint32_t blocks_per_mcu = job.frame.blocks_per_mcu;
    BlockMark *marks = job.marks + first;
    uint64_t carried = 0;
    for (uint32_t base = 0; base < count; base += WARP) {
        uint32_t wanted = base + threadIdx.x % WARP, index = min(wanted, count - 1);
        uint32_t position = whole_position(piece, __ldg(starts + index)), window = ip_window_at(words, position);
        uint32_t place = (first + index) % blocks_per_mcu, component = ip_nibble(order.components, place);
        const ip_code_pair &pair = pairs[ip_nibble(order.pairs, place)];
        uint32_t step = __ldg(&pair.steps[IP_JPEG_DC][ip_lookup_index(window)]);
        if (ip_is_unlisted(step))
            step = ip_search_code(&pair.codes[IP_JPEG_DC], window);
        if (ip_step_advance(step) == IP_INVALID_CODE)
            reject(job);
        uint64_t term = index == wanted ? ip_dc_term(ip_step_value(step, window), component) : 0;
        uint64_t sums = carried + warp_inclusive_sum(term);
        if (index == wanted)
            marks[index] = {position, ip_dc_field(sums, component) << 16 | ip_step_length(step)};
        carried = __shfl_sync(ALL_LANES, sums, WARP - 1);
    }
    return carried;
}

// An interval's last block must end in its last byte. Where bits are left, the walk took them for one more block.
__device__ __forceinline__ bool count_is_right(const Job &job, uint32_t index, uint32_t first, uint32_t end_block) {
    const Piece &piece = job.pieces[index];
    uint32_t after = first + piece.blocks;
    if (first <= end_block && end_block < after) {
        uint32_t spare = whole_position(piece, block_starts_of(job, piece.start)[end_block - first]);
        return job.pieces[job.first_pieces[piece.interval + 1]].start - spare < 8;
    }
    bool is_last = job.pieces[index + 1].interval != piece.interval;
    return !is_last || after > end_block || (after == end_block && piece.exit == pack_state({}, 0));
}

__global__ void __launch_bounds__(THREADS) mark_jpeg_blocks(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    uint32_t interval_blocks = job.frame.mcus_per_interval * job.frame.blocks_per_mcu;
    uint32_t all_blocks = ip_jpeg_block_count(&job.frame);
    uint32_t end = min((tile.index + 1) * PIECES_PER_TILE, job.piece_count);
    for (uint32_t index = tile.index * PIECES_PER_TILE + threadIdx.x / WARP; index < end; index += THREADS / WARP) {
        Piece piece = job.pieces[index];
        uint32_t end_block = min((piece.interval + 1) * interval_blocks, all_blocks);
        uint32_t first = piece.interval * interval_blocks +
                         static_cast<uint32_t>(sum_before(job, job.block_sums, index, piece.interval));
        if (!count_is_right(job, index, first, end_block))
            reject(job);
        first = min(first, end_block);
        uint64_t sums = mark_piece(job, piece, first, min(piece.blocks, end_block - first));
        if (threadIdx.x % WARP == 0)
            job.dc_sums[index] = sums;
    }
}

} // namespace

void mark_blocks(const Batch &batch) {
    TileMap map = batch.tiles([](const Job &job) { return ip_divide_up(job.piece_room, PIECES_PER_TILE); });
    enqueue(mark_jpeg_blocks, {map.total(), THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
