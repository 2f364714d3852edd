// Builds the look-up tables from the files' own segments, one thread block for each pair of codes.
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

constexpr int THREADS = 256; // one for each symbol

__device__ void build_code_table(const uint8_t *counts, int code_class, ip_code_table &table, uint16_t *head) {
    __shared__ ip_canonical_code code;
    int thread = static_cast<int>(threadIdx.x);
    ip_describe_symbol(&code, counts, code_class, thread);
    table.canonical.steps[thread] = code.steps[thread];
    if (thread < IP_JPEG_LONGEST_CODE) {
        ip_describe_codes(&code, counts, thread + 1);
        table.canonical.limit[thread] = code.limit[thread];
        table.canonical.rank_offset[thread] = code.rank_offset[thread];
    }
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += THREADS) {
        table.head[i] = head[i] = ip_head_entry(&code, i);
        table.tail[i] = static_cast<uint16_t>(ip_search_code(&code, IP_FIRST_TAIL_CODE + i));
    }
    __syncthreads();
}

__global__ void __launch_bounds__(THREADS) build_jpeg_tables(const Job *jobs) {
    __shared__ uint16_t heads[IP_JPEG_CODE_CLASSES][IP_LOOKUP_SIZE];
    const Job &job = jobs[blockIdx.x / IP_JPEG_MAX_COMPONENTS];
    const ip_jpeg_frame &frame = job.frame;
    Tables &tables = *job.tables;
    int part = static_cast<int>(blockIdx.x % IP_JPEG_MAX_COMPONENTS);
    if (part < frame.component_count && threadIdx.x < IP_JPEG_BLOCK_AREA)
        tables.quantisers[part][threadIdx.x] =
            ip_read_quantiser(job.file + frame.components[part].quantisers, static_cast<int>(threadIdx.x));
    if (part >= frame.code_pair_count)
        return;
    // A leap from a DC code goes on with AC codes, so those come first.
    for (int code_class = IP_JPEG_AC; code_class >= IP_JPEG_DC; code_class--) {
        int table = part * IP_JPEG_CODE_CLASSES + code_class;
        build_code_table(job.file + frame.code_pairs[part][code_class], code_class, tables.codes[table],
                         heads[code_class]);
        for (uint32_t i = threadIdx.x; i < IP_LOOKUP_SIZE; i += THREADS)
            tables.leaps[table * IP_LOOKUP_SIZE + i] = ip_leap_entry(heads[code_class], heads[IP_JPEG_AC], i);
    }
}

} // namespace

void build_tables(const Batch &batch) {
    uint32_t blocks = static_cast<uint32_t>(batch.count) * IP_JPEG_MAX_COMPONENTS;
    enqueue(build_jpeg_tables, {blocks, THREADS}, batch.stream, batch.device_jobs);
}

} // namespace jpeg_decode
