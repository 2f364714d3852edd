#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// A channel's words in the measurement. The minimum is kept as the maximum of white - v, so that all start from zero.
enum { IP_STATS_COUNT, IP_STATS_SUM, IP_STATS_SQUARES, IP_STATS_MAXIMUM, IP_STATS_INVERTED_MINIMUM, IP_STATS_WORDS };

IP_SHARED bool ip_stats_word_adds(int word) {
    return word % IP_STATS_WORDS < IP_STATS_MAXIMUM;
}

IP_SHARED uint64_t ip_merged_stats_word(int word, uint64_t a, uint64_t b) {
    return ip_stats_word_adds(word) ? a + b : a > b ? a : b;
}

// The squares of 16-bit samples would overflow one word in a thousand photographs. So IP_STATS_SQUARES sums their lower
// 16 bits, and a word for each channel from here on sums the upper ones. That holds 2^48 pixels.
enum { IP_STATS_HIGH_SQUARES = IP_MAX_CHANNELS * IP_STATS_WORDS };

// Of up to 65536 16-bit samples.
typedef struct ip_level_sums {
    uint32_t sum, low_squares, high_squares, maximum, inverted_minimum;
} ip_level_sums;

IP_SHARED void ip_add_level(ip_level_sums *sums, uint32_t level) {
    sums->sum += level;
    sums->low_squares += level * level & UINT16_MAX;
    sums->high_squares += level * level >> 16;
    sums->maximum = level > sums->maximum ? level : sums->maximum;
    sums->inverted_minimum = UINT16_MAX - level > sums->inverted_minimum ? UINT16_MAX - level : sums->inverted_minimum;
}

void ip_stats_write_json(ip_measurement measurement, ip_text *json);
void ip_stats_show(ip_measurement measurement, int columns, ip_text *text);
void ip_stats_summarise(ip_measurement measurement, ip_text *text);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_stats_rows);
IP_DECLARE_VARIANTS(ip_cpu_rows, ip_stats_16_rows);
ip_gpu_launcher ip_stats_launch, ip_stats_16_launch;

IP_END_C
