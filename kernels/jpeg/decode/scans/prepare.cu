// Makes each scan ready for its walkers. One thread block copies it without its stuffed bytes and markers, and another
// builds its tables and clears what other warps will wait for.
#include "common/scan.cuh"
#include "jpeg/decode/scans/job.cuh"
#include "jpeg/decode/stage.cuh"
#include "jpeg/decode/steps.cuh"

namespace jpeg_decode {
namespace {

static_assert(CHUNK_THREADS == SYMBOL_THREADS);

__device__ void note_restarts(const ScriptJob &job, const Scan &scan, const Span &span, Place start) {
    for (uint32_t rest = span.restarts; rest; rest &= rest - 1) {
        Place place = place_in_span(span, start, lowest_bit(rest));
        if (ends_interval(job.file, span, lowest_bit(rest), place.interval) && place.interval + 1 < scan.interval_count)
            scan.interval_starts[place.interval + 1] = 8 * place.byte;
        else
            reject(job);
    }
}

__device__ void unstuff_scan(const ScriptJob &job, const Scan &scan) {
    __shared__ Stage stage;
    Place done = {0, 0};
    for (uint32_t chunk = scan.begin / CHUNK_BYTES; chunk * CHUNK_BYTES < scan.end; chunk++) {
        stage.clear();
        Span span = read_span(job.file, scan.begin, scan.end, chunk);
        if (span.other_markers)
            reject(job);
        BlockSum<uint32_t> sum = block_exclusive_sum<CHUNK_THREADS>(packed_counts(span));
        uint2 before = unpack_counts(sum.before), total = unpack_counts(sum.total);
        note_restarts(job, scan, span, {done.byte + before.x, done.interval + before.y});
        stage.write(span, before.x, total.x, scan.words, done.byte);
        done = {done.byte + total.x, done.interval + total.y};
        __syncthreads();
    }
    if (threadIdx.x > 0)
        return;
    if (done.interval + 1 != scan.interval_count)
        reject(job);
    scan.interval_starts[0] = 0;
    scan.interval_starts[scan.interval_count] = 8 * done.byte;
}

__device__ void build_codes(const ScriptJob &job, const Scan &scan) {
    int ac_class = scan.kind == IP_SCAN_SEQUENTIAL ? int{IP_JPEG_AC}
                   : scan.kind == IP_SCAN_FIRST_AC ? int{IP_FIRST_AC_CODES}
                                                   : int{IP_REFINING_AC_CODES};
    for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++)
        for (int code_class = 0; code_class < IP_JPEG_CODE_CLASSES; code_class++)
            if (Code *code = scan.codes[component][code_class])
                build_steps(job.file + scan.members[component].codes[code_class],
                            code_class == IP_JPEG_AC ? ac_class : code_class, code->canonical,
                            [&](uint32_t i, uint32_t step) { code->steps[i] = step; });
}

__global__ void __launch_bounds__(CHUNK_THREADS)
    prepare_jpeg_scans(const ScriptJob *jobs, const __grid_constant__ TileMap map) {
    Tile tile = find_tile(map, blockIdx.x);
    const ScriptJob &job = jobs[tile.image];
    const Scan &scan = job.scans[tile.index / 2];
    if (tile.index % 2 == 0) {
        unstuff_scan(job, scan);
        return;
    }
    build_codes(job, scan);
    uint32_t *marks = scan.marks;
    uint64_t *masks = scan.masks;
    for (uint32_t i = threadIdx.x, end = masks ? ip_jpeg_scan_blocks(&scan) : 0; i < end; i += CHUNK_THREADS) {
        marks[i] = 0;
        masks[i] = 0;
    }
}

} // namespace

void prepare_scans(const ScriptBatch &batch) {
    TileMap map = batch.tiles([](const ScriptJob &job) { return 2 * job.scan_count; });
    enqueue(prepare_jpeg_scans, {map.total(), CHUNK_THREADS}, batch.stream, batch.device_jobs, map);
}

} // namespace jpeg_decode
