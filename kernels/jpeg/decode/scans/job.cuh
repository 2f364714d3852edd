// What the steps for files of several scans share. docs/internals/jpeg.md explains them.
#pragma once

#include "codec/jpeg/script.h"
#include "jpeg/decode/picture.cuh"

namespace jpeg_decode {

constexpr uint32_t LARGEST_SCAN = 1 << 26; // bytes; four times a bit position then fits a mark
constexpr uint32_t SCAN_SLACK = 1024;      // bytes that may be read past a stream: a last block, and two pages

struct alignas(16) Code {
    uint32_t steps[IP_LOOKUP_SIZE];
    ip_canonical_code canonical;
};

__device__ __forceinline__ uint32_t step_at(const Code *code, uint32_t window) {
    uint32_t step = __ldg(&code->steps[ip_lookup_index(window)]);
    return ip_is_unlisted(step) ? ip_search_code(&code->canonical, window) : step;
}

// Each of a walker's lanes has a block of the group that it is at.
constexpr uint32_t GROUP = WARP;

// A mark is four times the position of a block's first AC bit, plus IN_RUN when an earlier block's end covers it too. A
// mask has a bit for each AC coefficient that is not zero. Both have READY when they are there.
constexpr uint32_t MARK_SCALE = 4, IN_RUN = 2, READY = 1;

__device__ __forceinline__ uint32_t lane() {
    return threadIdx.x % WARP;
}

// The arrays have an entry for each block, in the scan's order. Those that it does not need are null.
struct Scan : ip_jpeg_scan_header {
    uint32_t walkers;      // which take the restart intervals in turn
    uint64_t predecessors; // a bit for each scan whose masks say what this one refines
    Code *codes[IP_JPEG_MAX_COMPONENTS][IP_JPEG_CODE_CLASSES];
    uint32_t *words;
    uint32_t *interval_starts; // in bits, and then the stream's end
    int16_t *dc;
    uint32_t *marks;
    uint64_t *masks; // of its band, after it
};

struct ScriptJob : Picture {
    const Scan *scans;
    int scan_count;
};

struct ScriptBatch : BatchOf<ScriptJob> {
    const uint32_t *walkers; // of each job
    uint32_t *tickets;       // a zeroed counter on the device
};

// Other thread blocks may set it at any time.
__device__ __forceinline__ bool is_rejected(const Picture &picture) {
    return static_cast<const volatile ip_gpu_outcome *>(picture.outcome)->decoder_rejected;
}

// The steps, in their order.
void prepare_scans(const ScriptBatch &batch);
void walk_scans(const ScriptBatch &batch);
void decode_chroma(const ScriptBatch &batch);
void decode_luma(const ScriptBatch &batch);

} // namespace jpeg_decode
