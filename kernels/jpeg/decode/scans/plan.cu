// The host's part for files of several scans: which the GPU takes, the memory of each, and the order of the steps.
#include "jpeg/decode/scans/job.cuh"

#include <algorithm>
#include <numeric>

namespace jpeg_decode {
namespace {

constexpr uint32_t MOST_WALKERS = 32, BLOCKS_WORTH_A_WALKER = 256;

struct Parsed : Accepted {
    ip_jpeg_frame frame;
    Scan *scans;
    int scan_count;
};

// For each coefficient of the band, the last earlier scan that was about it.
uint64_t predecessors_of(const Scan *scans, int index) {
    uint64_t open = scans[index].kind == IP_SCAN_REFINING_AC ? ip_jpeg_band(&scans[index]) : 0, found = 0;
    for (int earlier = index - 1; earlier >= 0 && open; earlier--) {
        if (scans[earlier].component == scans[index].component && (ip_jpeg_band(&scans[earlier]) & open)) {
            open &= ~ip_jpeg_band(&scans[earlier]);
            found |= uint64_t{1} << earlier;
        }
    }
    return found;
}

uint32_t walkers_of(const Scan &scan) {
    if (scan.kind == IP_SCAN_REFINING_DC)
        return 1;
    return std::min({scan.interval_count, MOST_WALKERS, ip_jpeg_scan_blocks(&scan) / BLOCKS_WORTH_A_WALKER + 1});
}

// Rough costs, as measured on an H200 and its host.
uint64_t walker_nanoseconds(const Scan &scan) {
    constexpr uint64_t A_BYTE = 50, A_SEQUENTIAL_BYTE = 170, A_BLOCK = 60, AN_INTERVAL = 2000;
    if (scan.kind == IP_SCAN_REFINING_DC)
        return 0;
    uint64_t for_bytes = (scan.kind == IP_SCAN_SEQUENTIAL ? A_SEQUENTIAL_BYTE : A_BYTE) * (scan.end - scan.begin);
    return (for_bytes + A_BLOCK * ip_jpeg_scan_blocks(&scan) + AN_INTERVAL * scan.interval_count) / scan.walkers;
}

// A core is busy all the while and a walker costs next to nothing, so the GPU may take somewhat longer. But one that
// drives a display ends a kernel that runs for seconds.
bool would_hold_up_batch(const Parsed &parsed) {
    constexpr uint64_t UNNOTICED = 3000000, LONGEST = 500000000, PATIENCE = 3;
    constexpr uint64_t A_BYTE = 20, A_SEQUENTIAL_BYTE = 8, A_BLOCK = 100; // on a core
    uint64_t bytes = parsed.scans[parsed.scan_count - 1].end - parsed.scans[0].begin;
    uint64_t on_a_core = (parsed.scans[0].kind == IP_SCAN_SEQUENTIAL ? A_SEQUENTIAL_BYTE : A_BYTE) * bytes +
                         A_BLOCK * ip_jpeg_block_count(&parsed.frame);
    return parsed.nanoseconds > std::clamp(PATIENCE * on_a_core, UNNOTICED, LONGEST);
}

size_t lay_out(ScriptJob &job, Scan *scans, void *memory) {
    Carver carver = {reinterpret_cast<uintptr_t>(memory)};
    uint64_t refined = 0;
    for (int i = 0; i < job.scan_count; i++)
        refined |= scans[i].predecessors;
    for (int i = 0; i < job.scan_count; i++) {
        Scan &scan = scans[i];
        uint32_t blocks = ip_jpeg_scan_blocks(&scan);
        for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++)
            for (int code_class = 0; code_class < IP_JPEG_CODE_CLASSES; code_class++)
                if (scan.members[component].codes[code_class])
                    carver.carve(scan.codes[component][code_class], 1);
        carver.carve(scan.words, ip_divide_up(scan.end - scan.begin + SCAN_SLACK, sizeof(uint32_t)));
        carver.carve(scan.interval_starts, scan.interval_count + 1);
        if (scan.members[scan.component].codes[IP_JPEG_DC])
            carver.carve(scan.dc, blocks);
        if (scan.last > 0)
            carver.carve(scan.marks, blocks);
        if (refined >> i & 1)
            carver.carve(scan.masks, blocks);
    }
    carve_chroma(carver, job);
    return carver.used;
}

ScriptJob job_of(const Parsed &parsed) {
    ScriptJob job = {};
    job.frame = parsed.frame;
    job.scan_count = parsed.scan_count;
    return job;
}

const Parsed &parsed_of(const ip_gpu_decoding &image) {
    return *static_cast<const Parsed *>(static_cast<const Accepted *>(image.parsed));
}

// One piece of memory, on the host and again on the device.
struct Records {
    uint32_t *tickets;
    ScriptJob *jobs;
    Scan *scans;
    size_t bytes;

    Records(void *memory, int job_count, int scan_count) {
        Carver carver = {reinterpret_cast<uintptr_t>(memory)};
        carver.carve(tickets, 1);
        carver.carve(jobs, job_count);
        carver.carve(scans, scan_count);
        bytes = carver.used;
    }
};

} // namespace

const Accepted *accept_scans(ip_bytes file, ip_jpeg_frame *frame, ip_arena *arena, ip_gpu_need *need) {
    ip_jpeg_script script;
    if (!ip_jpeg_parse_script(file, frame, &script))
        return nullptr;
    auto *parsed = static_cast<Parsed *>(ip_arena_take(arena, sizeof(Parsed)));
    auto *scans = static_cast<Scan *>(ip_arena_take(arena, sizeof(Scan) * script.count));
    if (!parsed || !scans)
        return nullptr;
    *parsed = {{true, 0, 0}, *frame, scans, script.count};
    for (int i = 0; i < script.count; i++) {
        scans[i] = Scan();
        static_cast<ip_jpeg_scan_header &>(scans[i]) = script.scans[i];
        if (scans[i].end - scans[i].begin > LARGEST_SCAN)
            return nullptr;
        scans[i].walkers = walkers_of(scans[i]);
        scans[i].predecessors = predecessors_of(scans, i);
        parsed->nanoseconds = std::max(parsed->nanoseconds, walker_nanoseconds(scans[i]));
    }
    if (would_hold_up_batch(*parsed))
        return nullptr;
    ScriptJob job = job_of(*parsed);
    parsed->scratch_bytes = lay_out(job, scans, nullptr);
    size_t record_bytes = Records(nullptr, 1, script.count).bytes;
    *need = {parsed->scratch_bytes + record_bytes, record_bytes};
    return parsed;
}

void enqueue_scans(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count) {
    // Walkers start in the order of the jobs, so the slowest come first.
    int order[IP_MAX_BATCH], scan_count = 0;
    std::iota(order, order + count, 0);
    std::sort(order, order + count,
              [&](int a, int b) { return parsed_of(images[a]).nanoseconds > parsed_of(images[b]).nanoseconds; });
    for (int i = 0; i < count; i++)
        scan_count += parsed_of(images[i]).scan_count;
    size_t bytes = Records(nullptr, count, scan_count).bytes;
    void *pinned = ip_gpu_take_pinned(queue, bytes), *device_memory = ip_gpu_take(queue, bytes);
    if (!pinned || !device_memory)
        return;
    Records host(pinned, count, scan_count), device(device_memory, count, scan_count);
    uint32_t walkers[IP_MAX_BATCH] = {};
    for (int i = 0, first = 0; i < count; first += host.jobs[i++].scan_count) {
        const Parsed &parsed = parsed_of(images[order[i]]);
        void *scratch = ip_gpu_take(queue, parsed.scratch_bytes);
        if (!scratch)
            return;
        ScriptJob &job = host.jobs[i] = job_of(parsed);
        connect(job, images[order[i]]);
        job.scans = device.scans + first;
        std::copy_n(parsed.scans, parsed.scan_count, host.scans + first);
        lay_out(job, host.scans + first, scratch);
        for (int scan = 0; scan < parsed.scan_count; scan++)
            walkers[i] += parsed.scans[scan].walkers;
    }
    *host.tickets = 0;
    ip_gpu_send(queue, device_memory, pinned, bytes);
    ScriptBatch batch = {{host.jobs, device.jobs, count, queue->stream}, walkers, device.tickets};
    prepare_scans(batch);
    walk_scans(batch);
    decode_chroma(batch);
    decode_luma(batch);
}

} // namespace jpeg_decode
