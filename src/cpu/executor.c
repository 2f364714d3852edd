#include "cpu/executor.h"

#include "os/threads.h"

// Waking a thread costs more than it saves on less than this.
enum { FEWEST_BYTES_A_THREAD = 64 << 10 };

// Whole images alternate between two buffers.
typedef struct memory_plan {
    size_t image_sizes[2];
    size_t workspace_size;
} memory_plan;

static int threads_for(const ip_chain *chain, int threads) {
    size_t bytes = ip_image_bytes(chain->steps[0]->source) + ip_image_bytes(chain->target);
    return (int)ip_min_size((size_t)ip_min(threads, chain->strip_count), 1 + bytes / FEWEST_BYTES_A_THREAD);
}

static memory_plan plan_memory(const ip_plan *plan, int threads) {
    memory_plan memory = {{0, 0}, 0};
    for (int step = 0, made = 0; step < plan->step_count;) {
        ip_chain chain = ip_chain_at(plan, step, threads);
        if (chain.makers > 0) {
            size_t *size = &memory.image_sizes[made++ % 2];
            *size = ip_max_size(*size, ip_image_bytes(chain.target));
        }
        size_t workspaces = chain.workspace_size * (size_t)threads_for(&chain, threads);
        memory.workspace_size = ip_max_size(memory.workspace_size, workspaces);
        step += chain.count;
    }
    return memory;
}

size_t ip_cpu_memory(const ip_plan *plan, int threads) {
    memory_plan memory = plan_memory(plan, threads);
    return memory.image_sizes[0] + memory.image_sizes[1] + memory.workspace_size;
}

static void run_part(ip_chain_share share, int part, int parts) {
    share.workspace += (size_t)part * share.chain->workspace_size;
    share.first_strip = (int)((int64_t)share.chain->strip_count * part / parts);
    share.end_strip = (int)((int64_t)share.chain->strip_count * (part + 1) / parts);
    // The parts run side by side, so one of them tells the time of all.
    share.seconds = part == 0 ? share.seconds : NULL;
    ip_chain_run(&share);
}

typedef struct split {
    const ip_chain_share *whole;
    int parts;
} split;

static void run_parts(void *user, int threads) {
    const split *work = user;
    if (threads == 1) {
        for (int part = 0; part < work->parts; part++)
            run_part(*work->whole, part, work->parts);
        return;
    }
#pragma omp parallel for num_threads(threads) schedule(static)
    for (int part = 0; part < work->parts; part++)
        run_part(*work->whole, part, work->parts);
}

static bool collect_measurements(ip_chain_share *whole, int parts, ip_arena *arena, ip_measurement *measurements) {
    const ip_chain *chain = whole->chain;
    for (int i = chain->makers; i < chain->count; i++) {
        const ip_step *step = chain->steps[i];
        const uint8_t *first = whole->workspace + chain->offsets[i];
        uint64_t *total = ip_arena_copy(arena, first, step->operation->measurement_words * sizeof *total);
        if (!total)
            return false;
        for (int part = 1; part < parts; part++)
            ip_merge_measurement(step->operation, total, (const uint64_t *)(first + part * chain->workspace_size));
        whole->last_measurement = total;
        if (step->report_slot >= 0 && measurements)
            measurements[step->report_slot] = (ip_measurement){total, step->source.channels, step->source.sample};
    }
    return true;
}

bool ip_cpu_run(const ip_plan *plan, const ip_image *source, const ip_cpu_options *options, ip_arena *arena,
                ip_image *target, ip_measurement *measurements, ip_error *error) {
    int threads = ip_max(options->threads, 1);
    memory_plan memory = plan_memory(plan, threads);
    void *buffers[2] = {ip_arena_take(arena, memory.image_sizes[0]), ip_arena_take(arena, memory.image_sizes[1])};
    uint8_t *workspace = ip_arena_take(arena, memory.workspace_size);
    if (!buffers[0] || !buffers[1] || !workspace)
        return ip_fail_memory(error);

    ip_image current = *source;
    uint64_t *last_measurement = NULL;
    for (int step = 0, made = 0; step < plan->step_count;) {
        ip_chain chain = ip_chain_at(plan, step, threads);
        double seconds[IP_LONGEST_CHAIN] = {0};
        ip_chain_share whole = {.chain = &chain,
                                .isa = options->isa,
                                .source = current,
                                .target = chain.makers ? ip_image_at(buffers[made++ % 2], chain.target) : current,
                                .last_measurement = last_measurement,
                                .workspace = workspace,
                                .seconds = options->timings ? seconds : NULL,
                                .cancelled = options->cancelled};
        int parts = threads_for(&chain, threads);
        ip_with_team(parts, run_parts, &(split){&whole, parts});
        if (options->cancelled && *options->cancelled)
            return ip_fail(error, IP_ERROR_CANCELLED, "interrupted");
        if (!collect_measurements(&whole, parts, arena, measurements))
            return ip_fail_memory(error);
        for (int i = 0; i < chain.count; i++)
            ip_timings_add(options->timings, chain.steps[i]->label, false, seconds[i]);
        current = whole.target;
        last_measurement = whole.last_measurement;
        step += chain.count;
    }
    *target = current;
    return true;
}
