// The first half of encoding a strip: filter it, find its runs, take its census and build its code.
#include "codec/png/encode/encoder.h"
#include "codec/png/vector.h"

// Bytes `first` to `end` of a row. It writes up to a vector too many.
static void filter_samples(const ip_image *image, int y, int first, int end, uint8_t *target) {
    const uint8_t *row = ip_row(image, y), *above = ip_row(image, ip_max(y - 1, 0));
    int step = image->shape.channels * ip_sample_bytes(image->shape.sample), x = first;
    for (; x < ip_min(step, end); x++)
        *target++ = (uint8_t)(row[x] - (y > 0 ? above[x] : 0));
    for (; x < end; x += VECTOR_BYTES, target += VECTOR_BYTES) {
        byte_vector left = load_bytes(row + x - step);
        byte_vector predicted = y > 0 ? paeth(left, load_bytes(above + x), load_bytes(above + x - step)) : left;
        store_bytes(target, load_bytes(row + x) - predicted);
    }
}

static void filter_strip(const ip_image *image, size_t offset, ip_png_strip *strip) {
    int row_bytes = ip_row_bytes(image->shape);
    int y = (int)(offset / ((size_t)row_bytes + 1)), x = (int)(offset % ((size_t)row_bytes + 1)) - 1;
    for (int done = 0; done < strip->size; y++, x = -1) {
        if (x < 0) {
            strip->residuals[done++] = IP_PNG_PAETH;
            x = 0;
        }
        int count = ip_min(row_bytes - x, strip->size - done);
        filter_samples(image, y, x, x + count, strip->residuals + done);
        done += count;
    }
    // Not zero, so that a group cut short is no run, and too small to widen the reach.
    memset(strip->residuals + strip->size, 1, IP_PNG_SPAN);
}

static inline uint32_t zero_groups_of(const uint8_t *span) {
    uint32_t mask = 0;
#if VECTOR_BYTES == 64
    for (int i = 0; i < 4; i++) {
        __m512i bytes = _mm512_load_si512(span + 64 * (size_t)i);
        mask |= (uint32_t)_mm512_testn_epi64_mask(bytes, bytes) << 8 * i;
    }
    return _pext_u32(mask & mask >> 1, 0x55555555);
#else
    for (int group = IP_PNG_SPAN_GROUPS - 1; group >= 0; group--) {
        uint64_t halves[2];
        memcpy(halves, span + (size_t)group * IP_PNG_GROUP, sizeof halves);
        mask = 2 * mask + ((halves[0] | halves[1]) == 0);
    }
    return mask;
#endif
}

static void find_runs(ip_png_strip *strip, int spans) {
    ip_png_census *census = &strip->census;
    byte_vector spread = {0};
    int zero_groups = 0;
    for (int span = 0; span < spans; span++) {
        const uint8_t *residuals = strip->residuals + (size_t)span * IP_PNG_SPAN;
        for (int i = 0; i < IP_PNG_SPAN; i += VECTOR_BYTES) {
            byte_vector bytes = load_bytes(residuals + i);
            spread |= bytes ^ (bytes + bytes);
        }
        uint32_t mask = zero_groups_of(residuals);
        strip->zero_groups[span] = (uint16_t)mask;
        for (uint32_t starts = ip_png_stretch_starts(mask); starts; starts &= starts - 1) {
            int groups = ip_png_stretch_length(mask, ip_png_lowest_bit(starts));
            census->counts[0]++;
            census->counts[ip_png_run_symbol(groups)]++;
            zero_groups += groups;
        }
    }
    for (int i = 0; i < VECTOR_BYTES; i++)
        census->spread |= spread[i];
    census->literal_groups = (uint32_t)(strip->size / IP_PNG_GROUP - zero_groups);
}

// The groups that are counted.
typedef struct sample {
    const uint8_t *residuals;
    uint16_t groups[IP_PNG_STRIP / IP_PNG_GROUP];
    int count, step;
} sample;

static void draw_sample(const ip_png_strip *strip, int spans, sample *drawn) {
    drawn->residuals = strip->residuals;
    drawn->count = 0;
    drawn->step = ip_png_sampling_step((int)strip->census.literal_groups);
    for (int span = 0; span < spans; span++) {
        uint32_t groups = ip_png_sampled_groups(span, drawn->step, strip->zero_groups[span], strip->size);
        for (; groups; groups &= groups - 1)
            drawn->groups[drawn->count++] = (uint16_t)(span * IP_PNG_SPAN_GROUPS + ip_png_lowest_bit(groups));
    }
}

static inline uint32_t repeated_bytes_of(const uint8_t *group) {
    return (uint32_t)ip_png_repeated_bytes((uint16_t)equal_neighbours(group));
}

static void count_literals(const sample *drawn, ip_png_census *census) {
    // Several tallies, so that equal neighbours do not wait for one counter.
    enum { TALLIES = 4 };
    uint32_t tallies[TALLIES][256] = {{0}};
    int repeated = 0;
    for (int index = 0; index < drawn->count; index++) {
        const uint8_t *group = drawn->residuals + (size_t)drawn->groups[index] * IP_PNG_GROUP;
        for (int i = 0; i < IP_PNG_GROUP; i++)
            tallies[i % TALLIES][group[i]]++;
        repeated += __builtin_popcountll(repeated_bytes_of(group) & ~equal_bytes(load_bytes(group), (byte_vector){0}));
    }
    for (int tally = 0; tally < TALLIES; tally++)
        for (int literal = 0; literal < 256; literal++)
            census->counts[literal] += (uint32_t)drawn->step * tallies[tally][literal];
    census->has_repeats = ip_png_repeats_pay(repeated, drawn->step, (int)census->literal_groups);
}

// Moves their bytes from the literals' counts to the matches'.
static void count_repeats(const sample *drawn, ip_png_census *census) {
    for (int index = 0; index < drawn->count; index++) {
        const uint8_t *group = drawn->residuals + (size_t)drawn->groups[index] * IP_PNG_GROUP;
        uint32_t repeated = repeated_bytes_of(group);
        for (uint32_t starts = ip_png_stretch_starts(repeated); starts; starts &= starts - 1) {
            int first = ip_png_lowest_bit(starts), length = ip_png_stretch_length(repeated, first);
            census->counts[group[first]] -= (uint32_t)(drawn->step * length);
            census->counts[ip_png_match_symbol(length)] += (uint32_t)drawn->step;
        }
    }
}

static void build_code(ip_png_strip *strip) {
    ip_png_tree tree;
    int reach = ip_png_reach(&strip->census), used = 0;
    for (int symbol = 0; symbol < IP_PNG_SYMBOLS; symbol++)
        tree.keys[symbol] = ip_png_symbol_key(&strip->census, reach, symbol);
    for (int symbol = 0; symbol < IP_PNG_SYMBOLS; symbol++)
        used += ip_png_place_symbol(&tree, symbol);
    ip_png_build_code(&tree, used, &strip->code);
}

void IP_VARIANT(ip_png_prepare_strip)(const ip_image *image, size_t offset, ip_png_strip *strip) {
    int spans = (int)ip_divide_up((size_t)strip->size, IP_PNG_SPAN);
    memset(&strip->census, 0, sizeof strip->census);
    filter_strip(image, offset, strip);
    find_runs(strip, spans);
    sample drawn;
    draw_sample(strip, spans, &drawn);
    count_literals(&drawn, &strip->census);
    if (strip->census.has_repeats)
        count_repeats(&drawn, &strip->census);
    build_code(strip);
}
