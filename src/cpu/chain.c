#include "cpu/chain.h"

#include "core/clock.h"

#include <math.h>
#include <string.h>

// Of the widest image in a strip. Two or three such strips fit the second-level cache of any recent core.
enum { STRIP_BYTES = 128 << 10, FEWEST_STRIP_ROWS = 8 };

typedef struct rows {
    int first, end;
} rows;

static rows rows_read(const ip_step *step, rows made) {
    if (made.end <= made.first)
        return (rows){0, 0};
    ip_rect read = ip_step_reads(step, (ip_rect){0, made.first, step->target.width, made.end - made.first});
    return (rows){read.y, read.y + read.height};
}

static int rows_for_one_row(const ip_step *step) {
    rows read = rows_read(step, (rows){step->target.height / 2, step->target.height / 2 + 1});
    return read.end - read.first;
}

static rows strip_of(const ip_chain *chain, int strip) {
    return (rows){strip * chain->strip_rows, ip_min((strip + 1) * chain->strip_rows, chain->target.height)};
}

static bool continues_chain(const ip_chain *chain, const ip_step *step) {
    if (chain->count == 0)
        return true;
    // Rows beyond the current strip may not be made yet.
    if (step->operation->kind == IP_KIND_MEASURE)
        return !step->operation->reads;
    // A measuring step must see each row once, so only the chain's last image can be measured.
    if (chain->makers < chain->count)
        return false;
    return 2 * rows_for_one_row(step) <= step->source.height;
}

static int choose_strip_rows(const ip_chain *chain, int threads) {
    double bytes_per_row = 0, fewest = FEWEST_STRIP_ROWS;
    for (int i = 0; i < chain->count; i++) {
        const ip_step *step = chain->steps[i];
        double rows_per_row = (double)step->target.height / chain->target.height;
        double bytes = (double)ip_image_bytes(step->target) / chain->target.height;
        // A strip shorter than a window's overlap would spend its time moving that overlap.
        double overlap = i > 0 ? rows_for_one_row(step) * (double)chain->target.height / step->source.height : 0;
        double wanted = step->strip_rows / rows_per_row;
        bytes_per_row = bytes > bytes_per_row ? bytes : bytes_per_row;
        fewest = overlap > fewest ? overlap : fewest;
        fewest = wanted > fewest ? wanted : fewest;
    }
    double fitting = STRIP_BYTES / bytes_per_row;
    // Each thread should get as many strips as the others.
    if (threads > 1)
        fitting = chain->target.height / (threads * ceil(chain->target.height / fitting / threads));
    double chosen = fitting > fewest ? fitting : fewest;
    return chosen >= chain->target.height ? chain->target.height : (int)ip_round_up((size_t)chosen, FEWEST_STRIP_ROWS);
}

static void lay_out_workspace(ip_chain *chain) {
    for (int strip = 0; strip < chain->strip_count && chain->makers > 1; strip++) {
        rows needed = strip_of(chain, strip);
        for (int i = chain->makers - 1; i > 0; i--) {
            needed = rows_read(chain->steps[i], needed);
            chain->window_rows[i - 1] = ip_max(chain->window_rows[i - 1], needed.end - needed.first);
        }
    }
    size_t size = 0;
    for (int i = 0; i < chain->count; i++)
        size = ip_max_size(size, chain->steps[i]->cpu_scratch_size);
    for (int i = 0; i < chain->count; i++) {
        const ip_step *step = chain->steps[i];
        chain->offsets[i] = ip_round_up(size, IP_ALIGNMENT);
        size = chain->offsets[i] + (size_t)chain->window_rows[i] * ip_padded_stride(step->target) +
               step->operation->measurement_words * sizeof(uint64_t);
    }
    chain->workspace_size = ip_round_up(size, IP_ALIGNMENT) + IP_READ_SLACK;
}

ip_chain ip_chain_at(const ip_plan *plan, int first_step, int threads) {
    ip_chain chain = {.steps = plan->steps + first_step};
    int longest = ip_min(IP_LONGEST_CHAIN, plan->step_count - first_step);
    while (chain.count < longest && continues_chain(&chain, chain.steps[chain.count])) {
        chain.makers += chain.steps[chain.count]->operation->kind != IP_KIND_MEASURE;
        chain.target = chain.steps[chain.count++]->target;
    }
    chain.strip_rows = ip_max(choose_strip_rows(&chain, threads), 1);
    chain.strip_count = (int)ip_divide_up((size_t)chain.target.height, (size_t)chain.strip_rows);
    lay_out_workspace(&chain);
    return chain;
}

bool ip_chain_runs_downward(const ip_chain *chain) {
    int tops[IP_LONGEST_CHAIN] = {0};
    for (int strip = 0; strip < chain->strip_count; strip++) {
        rows needed = strip_of(chain, strip);
        for (int i = chain->makers - 1; i > 0; i--) {
            needed = rows_read(chain->steps[i], needed);
            if (needed.end > needed.first && needed.first < tops[i])
                return false;
            tops[i] = ip_max(tops[i], needed.first);
        }
    }
    return true;
}

typedef struct flow {
    const ip_chain_share *share;
    ip_image images[IP_LONGEST_CHAIN + 1]; // step i reads image i
    int window_ends[IP_LONGEST_CHAIN];     // the row after the last one in step i's window
} flow;

static void run_step(const flow *state, int index, rows range) {
    const ip_chain_share *share = state->share;
    const ip_chain *chain = share->chain;
    const ip_step *step = chain->steps[index];
    if (range.end <= range.first)
        return;
    bool measures = index >= chain->makers;
    ip_task task = {
        .source = state->images[measures ? chain->makers : index],
        .target = state->images[measures ? chain->makers : index + 1],
        .constants = step->constants,
        .asset = step->asset.data,
        .scratch = share->workspace,
        .measurement = measures ? (uint64_t *)(share->workspace + chain->offsets[index]) : share->last_measurement,
    };
    double start = share->seconds ? ip_now() : 0;
    step->operation->cpu[share->isa](&task, range.first, range.end);
    if (share->seconds)
        share->seconds[index] += ip_now() - start;
}

// Moves a step's window to `needed`, keeping the rows that it already holds. Returns those still to be made.
static rows slide_window(flow *state, int index, rows needed) {
    ip_image *window = &state->images[index + 1];
    int *end = &state->window_ends[index];
    if (needed.end <= needed.first)
        return needed;
    if (needed.first < window->top || needed.first >= *end) {
        window->top = *end = needed.first;
    } else if (needed.end - window->top > state->share->chain->window_rows[index]) {
        memmove(window->pixels, ip_row(window, needed.first), (size_t)(*end - needed.first) * window->stride);
        window->top = needed.first;
    }
    rows missing = {*end, needed.end};
    *end = ip_max(*end, needed.end);
    return missing;
}

void ip_chain_run(const ip_chain_share *share) {
    const ip_chain *chain = share->chain;
    flow state = {.share = share, .images = {share->source}};
    for (int i = 0; i < chain->count; i++) {
        uint8_t *memory = share->workspace + chain->offsets[i];
        if (i < chain->makers)
            state.images[i + 1] = i == chain->makers - 1 ? share->target : ip_image_at(memory, chain->steps[i]->target);
        else
            memset(memory, 0, chain->steps[i]->operation->measurement_words * sizeof(uint64_t));
    }
    for (int strip = share->first_strip; strip < share->end_strip && !(share->cancelled && *share->cancelled);
         strip++) {
        rows ranges[IP_LONGEST_CHAIN] = {{0}};
        for (int i = chain->count; i-- > 0;)
            ranges[i] = i >= chain->makers - 1 ? strip_of(chain, strip)
                                               : slide_window(&state, i, rows_read(chain->steps[i + 1], ranges[i + 1]));
        for (int i = 0; i < chain->count; i++)
            run_step(&state, i, ranges[i]);
    }
}
