// The decoder of lossy WebP as the GPU executor sees it.
#include "common/carver.cuh"
#include "webp/decode/job.cuh"

#include <algorithm>

namespace webp_decode {
namespace {

struct Parsed {
    Job job;
    size_t scratch_bytes;
    double seconds;
};

size_t lay_out(Job &job, void *memory) {
    Carver carver = {reinterpret_cast<uintptr_t>(memory)};
    size_t columns = job.columns;
    for (int i = 0; i < 3; i++) {
        size_t side = side_of(i);
        job.planes[i].stride = static_cast<uint32_t>(columns * side);
        carver.carve(job.planes[i].samples, columns * side * job.rows * side);
        carver.carve(job.unfiltered[i], columns * side);
    }
    carver.carve(job.macroblocks, STEPS * columns);
    carver.carve(job.blocks, 2 * columns * BLOCKS);
    return carver.used;
}

void count_from_file(ip_vp8_frame &frame, size_t frame_offset) {
    auto move = [&](ip_vp8_partition &partition) {
        partition.next_bit += static_cast<uint32_t>(8 * frame_offset);
        partition.end_bit += static_cast<uint32_t>(8 * frame_offset);
    };
    move(frame.modes);
    std::for_each(frame.tokens, frame.tokens + frame.partition_count, move);
}

// Rough costs, as measured on an H100.
double seconds_for(const Job &job, size_t frame_bytes) {
    constexpr double A_BYTE = 450e-9, A_MACROBLOCK = 4e-6;
    return std::max(A_BYTE * static_cast<double>(frame_bytes), A_MACROBLOCK * job.columns * (job.rows + STEPS - 1));
}

const void *accepts(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need) {
    constexpr double LONGEST_SECONDS = 0.25; // a core is sooner done, and a GPU that drives a display must not stall
    constexpr size_t LARGEST_FILE = 1 << 28; // keeps bit positions within 31 bits
    ip_bytes bytes = header->storage.vp8_frame;
    Parsed parsed = {};
    Job &job = parsed.job;
    if (header->page || file.size > LARGEST_FILE || !ip_vp8_parse_frame(bytes, &job.frame) ||
        !ip_same_shape(header->shape, {job.frame.width, job.frame.height, 3, IP_U8, IP_INTERLEAVED}))
        return nullptr;
    count_from_file(job.frame, bytes.data - file.data);
    job.columns = static_cast<int>(ip_divide_up(job.frame.width, MACROBLOCK_SIDE));
    job.rows = static_cast<int>(ip_divide_up(job.frame.height, MACROBLOCK_SIDE));
    parsed.seconds = seconds_for(job, bytes.size);
    if (parsed.seconds > LONGEST_SECONDS)
        return nullptr;
    parsed.scratch_bytes = lay_out(job, nullptr);
    *need = {parsed.scratch_bytes + ip_gpu_rounded(sizeof(Job)), ip_gpu_rounded(sizeof(Job))};
    return ip_arena_copy(arena, &parsed, sizeof parsed);
}

void enqueue_batch(ip_gpu_queue *queue, const ip_gpu_decoding *decodings, int count) {
    auto *staged = static_cast<Job *>(ip_gpu_take_pinned(queue, count * sizeof(Job)));
    auto *jobs = static_cast<Job *>(ip_gpu_take(queue, count * sizeof(Job)));
    for (int i = 0; i < count && !queue->first_failure; i++) {
        const Parsed &parsed = *static_cast<const Parsed *>(decodings[i].parsed);
        Job &job = staged[i] = parsed.job;
        job.file = reinterpret_cast<const uint32_t *>(decodings[i].device_file);
        job.target = decodings[i].target;
        job.outcome = decodings[i].outcome;
        lay_out(job, ip_gpu_take(queue, parsed.scratch_bytes));
    }
    if (queue->first_failure)
        return;
    ip_gpu_send(queue, jobs, staged, count * sizeof(Job));
    enqueue_planes(jobs, count, queue->stream);
    enqueue_colors(jobs, staged, count, queue->stream);
}

double serial_seconds(const void *parsed) {
    return static_cast<const Parsed *>(parsed)->seconds;
}

} // namespace
} // namespace webp_decode

const ip_gpu_decoder ip_gpu_webp_decoder = {webp_decode::accepts, webp_decode::enqueue_batch, false,
                                            webp_decode::serial_seconds};
