// The host's part for files of one scan: the memory of each, and the order of the steps.
#include "jpeg/decode/job.cuh"

namespace jpeg_decode {
namespace {

// A wrong guess mostly falls into step within a few MCUs, so a piece should hold more than that.
constexpr uint32_t MCUS_PER_PIECE = 5;
constexpr uint32_t SMALLEST_PIECE_SHIFT = 11, LARGEST_PIECE_SHIFT = 14;
constexpr uint32_t BITS_OF_FULL_BLOCK = 192;
constexpr size_t WORDS_OFFSET = 12;

size_t scan_bytes(const ip_jpeg_frame &frame) {
    return frame.file_size - frame.scan_offset;
}

size_t lay_out(Job &job, void *memory) {
    const ip_jpeg_frame &frame = job.frame;
    Carver carver = {reinterpret_cast<uintptr_t>(memory)};
    carver.carve(job.pairs, frame.code_pair_count);
    carver.carve(job.chunk_counts, chunk_count(frame));
    carver.used += WORDS_OFFSET;
    carver.carve(job.words, ip_divide_up(scan_bytes(frame) + IP_STREAM_SLACK, sizeof(uint32_t)));
    carver.used += IP_GPU_ALIGNMENT - WORDS_OFFSET;
    carver.carve(job.pieces, job.piece_room + 1);
    carver.carve(job.first_pieces, frame.interval_count + 1);
    carver.carve(job.block_sums, job.piece_room);
    carver.carve(job.dc_sums, job.piece_room);
    carver.carve(job.marks, ip_jpeg_block_count(&frame));
    // The starts are spent before the planes are written.
    Carver beside = carver;
    beside.carve(job.block_starts, 8 * scan_bytes(frame) >> job.block_shift);
    carve_chroma(carver, job);
    return ip_max_size(carver.used, beside.used);
}

uint32_t shortest_code(const uint8_t *counts) {
    uint32_t length = 1;
    while (length < IP_JPEG_LONGEST_CODE && counts[length - 1] == 0)
        length++;
    return length;
}

// A block has a DC code and at least one AC code.
uint32_t block_shift_of(const uint8_t *file, const ip_jpeg_frame &frame) {
    for (int i = 0; i < frame.code_pair_count; i++)
        if (shortest_code(file + frame.code_pairs[i][IP_JPEG_DC]) +
                shortest_code(file + frame.code_pairs[i][IP_JPEG_AC]) <
            4)
            return 1;
    return 2;
}

Job plan_job(const uint8_t *file, const ip_jpeg_frame &frame) {
    Job job = {};
    job.frame = frame;
    job.order = ip_mcu_order_of(&frame);
    size_t bits = 8 * scan_bytes(frame), wanted_bits = bits * MCUS_PER_PIECE / ip_jpeg_mcu_count(&frame);
    job.piece_shift = SMALLEST_PIECE_SHIFT;
    while (job.piece_shift < LARGEST_PIECE_SHIFT && size_t{1} << job.piece_shift < wanted_bits)
        job.piece_shift++;
    job.lead_bits = 1U << job.piece_shift;
    job.block_shift = block_shift_of(file, frame);
    job.piece_room = static_cast<uint32_t>(ip_divide_up(bits, size_t{1} << job.piece_shift)) + frame.interval_count;
    job.slow_to_settle = bits / ip_jpeg_block_count(&frame) >= BITS_OF_FULL_BLOCK;
    job.end_marker = NO_MARKER;
    return job;
}

struct Parsed : Accepted {
    Job job;
    const uint8_t *file; // on the host
};

bool same_codes(const Parsed &a, const Parsed &b) {
    const ip_jpeg_frame &first = a.job.frame, &second = b.job.frame;
    if (first.code_pair_count != second.code_pair_count)
        return false;
    for (int i = 0; i < first.code_pair_count; i++)
        for (int kind = 0; kind < IP_JPEG_CODE_CLASSES; kind++)
            if (!ip_jpeg_same_codes(a.file + first.code_pairs[i][kind], b.file + second.code_pairs[i][kind]))
                return false;
    return true;
}

void run_steps(const Batch &batch) {
    build_tables(batch);
    count_bytes(batch);
    unstuff(batch);
    synchronise(batch);
    sum_block_counts(batch);
    mark_blocks(batch);
    sum_dc_differences(batch);
    decode_chroma(batch);
    decode_luma(batch);
}

const Parsed &parsed_of(const ip_gpu_decoding &image) {
    return *static_cast<const Parsed *>(static_cast<const Accepted *>(image.parsed));
}

} // namespace

const Accepted *accept_one_scan(ip_bytes file, const ip_jpeg_frame &frame, ip_arena *arena, ip_gpu_need *need) {
    auto *parsed = static_cast<Parsed *>(ip_arena_take(arena, sizeof(Parsed)));
    if (!parsed)
        return nullptr;
    parsed->has_several_scans = false;
    parsed->nanoseconds = 0;
    parsed->file = file.data;
    parsed->job = plan_job(file.data, frame);
    parsed->scratch_bytes = lay_out(parsed->job, nullptr);
    size_t job_bytes = ip_round_up(sizeof(Job), IP_GPU_ALIGNMENT);
    *need = {parsed->scratch_bytes + job_bytes, job_bytes};
    return parsed;
}

void enqueue_one_scan(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count) {
    size_t job_bytes = sizeof(Job) * count;
    auto *jobs = static_cast<Job *>(ip_gpu_take_pinned(queue, job_bytes));
    auto *device_jobs = static_cast<Job *>(ip_gpu_take(queue, job_bytes));
    if (!jobs || !device_jobs)
        return;
    for (int i = 0; i < count; i++) {
        const Parsed &parsed = parsed_of(images[i]);
        void *scratch = ip_gpu_take(queue, parsed.scratch_bytes);
        if (!scratch)
            return;
        jobs[i] = parsed.job;
        connect(jobs[i], images[i]);
        lay_out(jobs[i], scratch);
        // Most files have the standard's codes.
        jobs[i].borrows_pairs = i > 0 && same_codes(parsed, parsed_of(images[i - 1]));
        if (jobs[i].borrows_pairs)
            jobs[i].pairs = jobs[i - 1].pairs;
    }
    ip_gpu_send(queue, device_jobs, jobs, job_bytes);
    run_steps({jobs, device_jobs, count, queue->stream});
}

} // namespace jpeg_decode
