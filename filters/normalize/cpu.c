#include "normalize/normalize.h"
#include "shared/simd/vector.h"

// Three vectors hold a whole number of pixels of any size.
enum { PHASES = 3 };

IP_SPECIALISED ip_vector look_up(const int32_t *tables, ip_vector table_starts, const uint8_t *samples) {
#if IP_VECTOR_BYTES == 64
    ip_vector places = table_starts + (ip_vector)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)samples));
    return (ip_vector)_mm512_i32gather_epi32((__m512i)places, tables, sizeof *tables);
#elif IP_VECTOR_BYTES == 32
    ip_vector places = table_starts + (ip_vector)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)samples));
    return (ip_vector)_mm256_i32gather_epi32(tables, (__m256i)places, sizeof *tables);
#else
    return (ip_vector){tables[table_starts[0] + samples[0]], tables[table_starts[1] + samples[1]],
                       tables[table_starts[2] + samples[2]], tables[table_starts[3] + samples[3]]};
#endif
}

IP_SPECIALISED void store_halves(uint8_t *target, ip_vector words, int room) {
    typedef uint16_t halves __attribute__((vector_size(IP_VECTOR_BYTES / 2)));
    halves narrow = __builtin_convertvector(words, halves);
    if (room >= (int)sizeof narrow)
        memcpy(target, &narrow, sizeof narrow);
    else
        memcpy(target, &narrow, (size_t)room);
}

IP_SPECIALISED void normalize_rows(const ip_task *task, int first, int end, int sample_bytes) {
    const int32_t *tables = task->asset;
    int count = ip_row_bytes(task->source.shape), channels = task->source.shape.channels;
    ip_vector table_starts[PHASES] = {0};
    for (int i = 0, c = 0; i < PHASES * IP_VECTOR_WORDS; i++, c = c == channels - 1 ? 0 : c + 1)
        table_starts[i / IP_VECTOR_WORDS][i % IP_VECTOR_WORDS] = c * IP_LEVELS;
    for (int y = first; y < end; y++) {
        const uint8_t *source = ip_row(&task->source, y);
        uint8_t *target = ip_row(&task->target, y);
        for (int i = 0, phase = 0; i < count; i += IP_VECTOR_WORDS, phase = phase == PHASES - 1 ? 0 : phase + 1) {
            ip_vector words = look_up(tables, table_starts[phase], source + i);
            if (sample_bytes == 4)
                ip_store_within(target + 4 * i, words, 4 * (count - i));
            else
                store_halves(target + 2 * i, words, 2 * (count - i));
        }
    }
}

void IP_VARIANT(ip_normalize_rows)(const ip_task *task, int first, int end) {
    if (task->target.shape.sample == IP_F32)
        normalize_rows(task, first, end, 4);
    else
        normalize_rows(task, first, end, 2);
}

IP_DEFINE_ROWS_16(to_floats)
IP_DEFINE_ROWS_16(to_halves)
