// Every byte of a vector has sums of its own, and only the last step asks which channel it belongs to.
#include "shared/simd/vector.h"
#include "stats/stats.h"

// A word's sum of squares grows by at most 2 * 255 * 255 in a turn, and must stay below 2^31.
enum { MOST_TURNS = 16384, PIECE_TURNS = 64 };

typedef struct totals {
    ip_vector sums[4], squares[4], maximum, inverted_minimum;
} totals;

// The bytes that are zero in a mask do not count.
IP_SPECIALISED void add_vectors(totals *total, ip_vector a, ip_vector a_mask, ip_vector b, ip_vector b_mask) {
    total->inverted_minimum = ip_larger_bytes(total->inverted_minimum, ip_larger_bytes(~a & a_mask, ~b & b_mask));
    a &= a_mask;
    b &= b_mask;
    total->maximum = ip_larger_bytes(total->maximum, ip_larger_bytes(a, b));
    for (int i = 0; i < 4; i++) {
        ip_vector pairs = ip_zip(ip_zip(a, b, 1, i / 2), ip_splat(0), 1, i % 2);
        total->sums[i] += ip_dot_pairs(pairs, ip_splat(0x00010001));
        total->squares[i] += ip_dot_pairs(pairs, pairs);
    }
}

static ip_vector first_bytes(int count) {
    static const uint8_t ramp[IP_LANE_BYTES] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    ip_vector lane_starts = {0};
    for (int i = 0; i < IP_VECTOR_WORDS; i++)
        lane_starts[i] = i / 4 * 0x10101010;
    return (ip_vector)((ip_byte_vector)(ip_repeat_lane(ramp) + lane_starts) < (uint8_t)count);
}

// Adds the vectors that lie `step` bytes apart in two rows. A row that comes twice counts once.
static void add_rows(totals *saved, const uint8_t *upper, const uint8_t *lower, int size, int step) {
    totals total = *saved;
    ip_vector all = ip_splat(-1);
    int at = 0;
    for (; lower != upper && at + IP_VECTOR_BYTES <= size; at += step)
        add_vectors(&total, ip_load(upper + at), all, ip_load(lower + at), all);
    for (; at < size; at += step) {
        ip_vector mask = first_bytes(ip_min(size - at, IP_VECTOR_BYTES));
        add_vectors(&total, ip_load(upper + at), mask, ip_load(lower + at), lower != upper ? mask : ~all);
    }
    *saved = total;
}

static void flush(totals *phases, int phase_count, int channels, uint64_t *measurement) {
    for (int byte = 0, c = 0; byte < phase_count * IP_VECTOR_BYTES; byte++, c = c == channels - 1 ? 0 : c + 1) {
        const totals *total = &phases[byte / IP_VECTOR_BYTES];
        int place = byte % IP_VECTOR_BYTES, quarter = place / 4 % 4, word = place / IP_LANE_BYTES * 4 + place % 4;
        uint64_t part[IP_STATS_WORDS] = {[IP_STATS_SUM] = (uint64_t)total->sums[quarter][word],
                                         [IP_STATS_SQUARES] = (uint64_t)total->squares[quarter][word],
                                         [IP_STATS_MAXIMUM] = ((const uint8_t *)&total->maximum)[place],
                                         [IP_STATS_INVERTED_MINIMUM] =
                                             ((const uint8_t *)&total->inverted_minimum)[place]};
        uint64_t *words = measurement + c * IP_STATS_WORDS;
        for (int i = 0; i < IP_STATS_WORDS; i++)
            words[i] = ip_merged_stats_word(i, words[i], part[i]);
    }
    memset(phases, 0, (size_t)phase_count * sizeof *phases);
}

void IP_VARIANT(ip_stats_rows)(const ip_task *task, int first, int end) {
    ip_shape shape = task->source.shape;
    int size = ip_row_bytes(shape), turns = 0;
    int phase_count = shape.channels == 3 ? 3 : 1, step = phase_count * IP_VECTOR_BYTES; // a whole number of pixels
    totals phases[3] = {0};
    for (int y = first; y < end; y += 2) {
        for (int start = 0; start < size; start += PIECE_TURNS * step) {
            int stop = ip_min(start + PIECE_TURNS * step, size);
            for (int phase = 0, at = start; phase < phase_count && at < stop; phase++, at += IP_VECTOR_BYTES)
                add_rows(&phases[phase], ip_row(&task->source, y) + at,
                         ip_row(&task->source, ip_min(y + 1, end - 1)) + at, stop - at, step);
            turns += PIECE_TURNS;
            if (turns % MOST_TURNS == 0) {
                flush(phases, phase_count, shape.channels, task->measurement);
                turns = 0;
            }
        }
    }
    flush(phases, phase_count, shape.channels, task->measurement);
    for (int c = 0; c < shape.channels; c++)
        task->measurement[c * IP_STATS_WORDS + IP_STATS_COUNT] += (uint64_t)shape.width * (uint64_t)(end - first);
}
