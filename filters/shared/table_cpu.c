#include "shared/simd/vector.h"
#include "shared/stencil/alpha.h"
#include "shared/table.h"

// Three vectors hold a whole number of pixels of any size, so whatever depends on the channel repeats after them.
enum { PHASES = 3 };

typedef ip_vector byte_function(ip_vector bytes, const ip_vector *settings, int phase);

IP_SPECIALISED void map_colors(const ip_task *task, int first, int end, byte_function *function,
                               const ip_vector *settings) {
    int size = ip_row_bytes(task->source.shape), channels = task->source.shape.channels;
    ip_vector colors = ip_splat((int32_t)~ip_alpha_bits(channels));
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        for (int at = 0, phase = 0; at < size; at += IP_VECTOR_BYTES, phase = phase == PHASES - 1 ? 0 : phase + 1) {
            ip_prefetch_ahead(source + at);
            ip_prefetch_ahead(target + at);
            ip_vector bytes = ip_load(source + at);
            ip_store_within(target + at, ip_select(colors, function(bytes, settings, phase), bytes), size - at);
        }
    }
}

static inline ip_vector flip(ip_vector bytes, const ip_vector *bits, int phase) {
    (void)phase;
    return bytes ^ *bits;
}

static inline ip_vector exceeds(ip_vector bytes, const ip_vector *thresholds, int phase) {
    return (ip_vector)((ip_byte_vector)bytes > (ip_byte_vector)thresholds[phase]);
}

void IP_VARIANT(ip_threshold_channels)(const ip_task *task, int first, int end, const uint8_t *thresholds) {
    int channels = task->source.shape.channels;
    ip_vector repeated[PHASES];
    for (int i = 0, c = 0; i < PHASES * IP_VECTOR_BYTES; i++, c = c == channels - 1 ? 0 : c + 1)
        ((uint8_t *)repeated)[i] = c < ip_color_channels(channels) ? thresholds[c] : 0;
    map_colors(task, first, end, exceeds, repeated);
}

#ifdef __AVX512VBMI__
enum { TABLE_VECTORS = IP_LEVELS / IP_VECTOR_BYTES };

// A permute looks up half of the levels.
static inline ip_vector look_up(ip_vector bytes, const ip_vector *table, int phase) {
    (void)phase;
    __m512i lower = _mm512_permutex2var_epi8((__m512i)table[0], (__m512i)bytes, (__m512i)table[1]);
    __m512i upper = _mm512_permutex2var_epi8((__m512i)table[2], (__m512i)bytes, (__m512i)table[3]);
    return (ip_vector)_mm512_mask_blend_epi8(_mm512_movepi8_mask((__m512i)bytes), lower, upper);
}

static void look_up_one_table(const ip_task *task, int first, int end, const uint8_t *levels) {
    ip_vector table[TABLE_VECTORS];
    memcpy(table, levels, sizeof table);
    map_colors(task, first, end, look_up, table);
}

// After the tables come, for each phase, the channel of every byte.
static inline ip_vector look_up_by_channel(ip_vector bytes, const ip_vector *settings, int phase) {
    ip_vector result = look_up(bytes, settings, 0);
    for (int c = 1; c < 3; c++)
        result = ip_select((ip_vector)((ip_byte_vector)settings[3 * TABLE_VECTORS + phase] == (uint8_t)c),
                           look_up(bytes, settings + c * TABLE_VECTORS, 0), result);
    return result;
}

static void look_up_three_tables(const ip_task *task, int first, int end, const uint8_t *levels) {
    ip_vector settings[3 * TABLE_VECTORS + PHASES];
    memcpy(settings, levels, (size_t)3 * IP_LEVELS);
    for (int i = 0; i < PHASES * IP_VECTOR_BYTES; i++)
        ((uint8_t *)(settings + 3 * TABLE_VECTORS))[i] = (uint8_t)(task->source.shape.channels == 3 ? i % 3 : i % 4);
    map_colors(task, first, end, look_up_by_channel, settings);
}
#else
// `table_step` leads from one channel's table to the next.
IP_SPECIALISED void look_up_row(const uint8_t *source, uint8_t *target, int width, const uint8_t *levels,
                                int table_step, int channels) {
#pragma GCC unroll 4
    for (int x = 0; x < width; x++, source += channels, target += channels)
        for (int c = 0; c < channels; c++)
            target[c] = c < ip_color_channels(channels) ? levels[c * table_step + source[c]] : source[c];
}

static void look_up_singly(const ip_task *task, int first, int end, const uint8_t *levels, int table_step) {
    ip_shape shape = task->source.shape;
    for (int y = first; y < end; y++)
        IP_WITH_CHANNELS(shape.channels, look_up_row, ip_row(&task->source, y), ip_row(&task->target, y), shape.width,
                         levels, table_step);
}

static void look_up_three_tables(const ip_task *task, int first, int end, const uint8_t *levels) {
    look_up_singly(task, first, end, levels, IP_LEVELS);
}

#if IP_VECTOR_BYTES > 16
enum { PIECES = IP_LEVELS / IP_LANE_BYTES, HALF = PIECES / 2 };

// A shuffle looks up 16 levels, and gives 0 for a negative index. Each piece of a half of the table is stored as its
// difference from the piece before, so those up to a byte's own piece add up to it and the later ones drop out.
static inline ip_vector look_up(ip_vector bytes, const ip_vector *pieces, int phase) {
    (void)phase;
    ip_byte_vector index = (ip_byte_vector)bytes & 127;
    ip_vector lower = {0}, upper = {0};
#pragma GCC unroll 8
    for (int i = 0; i < HALF; i++, index -= IP_LANE_BYTES) {
        lower ^= ip_pick_bytes(pieces[i], (ip_vector)index);
        upper ^= ip_pick_bytes(pieces[HALF + i], (ip_vector)index);
    }
    return ip_select((ip_vector)((ip_byte_vector)bytes > 127), upper, lower);
}

static void look_up_one_table(const ip_task *task, int first, int end, const uint8_t *levels) {
    ip_vector pieces[PIECES];
    for (int i = 0; i < PIECES; i++, levels += IP_LANE_BYTES)
        pieces[i] = ip_repeat_lane(levels) ^ (i % HALF ? ip_repeat_lane(levels - IP_LANE_BYTES) : ip_splat(0));
    map_colors(task, first, end, look_up, pieces);
}
#else
static void look_up_one_table(const ip_task *task, int first, int end, const uint8_t *levels) {
    look_up_singly(task, first, end, levels, 0);
}
#endif
#endif

void IP_VARIANT(ip_look_up_channels)(const ip_task *task, int first, int end, const uint8_t *levels) {
    if (task->source.shape.channels < 3)
        look_up_one_table(task, first, end, levels);
    else
        look_up_three_tables(task, first, end, levels);
}

void IP_VARIANT(ip_table_rows)(const ip_task *task, int first, int end) {
    const ip_table *table = task->constants;
    ip_vector operand = (ip_vector)((ip_byte_vector){0} + (uint8_t)table->operand);
    if (table->form == IP_TABLE_FLIP)
        map_colors(task, first, end, flip, &operand);
    else if (table->form == IP_TABLE_STEP)
        map_colors(task, first, end, exceeds, (ip_vector[PHASES]){operand, operand, operand});
    else
        look_up_one_table(task, first, end, table->levels);
}
