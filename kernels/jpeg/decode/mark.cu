// Walks each piece from its true entry, notes where each block starts and its DC value, and checks the block counts.
#include "jpeg/decode/pieces.cuh"

namespace jpeg_decode {
namespace {

__global__ void __launch_bounds__(PIECE_THREADS)
    mark_jpeg_blocks(const Job *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const Job &job = jobs[tile.image];
    if (tile.index * PIECE_THREADS >= job.piece_count)
        return;
    ip_walker walker = load_walker(job);
    uint32_t index = tile.index * PIECE_THREADS + threadIdx.x;
    if (index >= job.piece_count)
        return;
    Piece piece = job.pieces[index], next = job.pieces[index + 1];
    uint32_t interval_blocks = job.frame.mcus_per_interval * job.frame.blocks_per_mcu;
    uint32_t end_block = min((piece.interval + 1) * interval_blocks, ip_jpeg_block_count(&job.frame));
    ip_marking marking = {};
    marking.position = unpack_state(piece.entry, piece.start).position;
    marking.block = piece.interval * interval_blocks +
                    static_cast<uint32_t>(sum_before(job, job.block_sums, index, piece.interval));
    ip_mark_blocks(&walker, job.frame.blocks_per_mcu, &marking, next.start, end_block, job.marks);
    job.dc_sums[index] = marking.dc_sums;
    // An interval's last block must end in its last byte.
    bool ends_well = marking.block == end_block && next.start - marking.position < 8;
    if (marking.invalid || (next.interval != piece.interval && !ends_well))
        reject(job);
}

} // namespace

void mark_blocks(const Batch &batch) {
    TileMap map = batch.tiles(piece_groups);
    enqueue(mark_jpeg_blocks, walking_grid(batch, map.total()), batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
