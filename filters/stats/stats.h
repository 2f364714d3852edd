#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// A channel's words in the measurement. The minimum is kept as the maximum of 255 - v, so that all start from zero.
enum { IP_STATS_COUNT, IP_STATS_SUM, IP_STATS_SQUARES, IP_STATS_MAXIMUM, IP_STATS_INVERTED_MINIMUM, IP_STATS_WORDS };

IP_SHARED bool ip_stats_word_adds(int word) {
    return word % IP_STATS_WORDS < IP_STATS_MAXIMUM;
}

IP_SHARED uint64_t ip_merged_stats_word(int word, uint64_t a, uint64_t b) {
    return ip_stats_word_adds(word) ? a + b : a > b ? a : b;
}

void ip_stats_write_json(ip_measurement measurement, ip_text *json);
void ip_stats_show(ip_measurement measurement, int columns, ip_text *text);
void ip_stats_summarise(ip_measurement measurement, ip_text *text);

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_stats_rows);
ip_gpu_launcher ip_stats_launch;

IP_END_C
