// The four figures of a channel, from its integer sums, for programs and for people.
#include "stats/stats.h"

#include <math.h>

enum { MINIMUM, MAXIMUM, MEAN, DEVIATION, FIGURES };

static const char *const figure_names[FIGURES] = {"min", "max", "mean", "std"};

static double figure_of(ip_measurement measurement, int channel, int figure) {
    const uint64_t *words = measurement.words + channel * IP_STATS_WORDS;
    uint64_t white = (uint64_t)ip_top_level(measurement.sample);
    if (figure == MINIMUM || figure == MAXIMUM)
        return (double)(figure == MINIMUM ? white - words[IP_STATS_INVERTED_MINIMUM] : words[IP_STATS_MAXIMUM]);
    double count = (double)ip_max_size(words[IP_STATS_COUNT], 1);
    if (figure == MEAN)
        return (double)words[IP_STATS_SUM] / count;
    __uint128_t squares = words[IP_STATS_SQUARES];
    if (measurement.sample == IP_U16)
        squares += (__uint128_t)measurement.words[IP_STATS_HIGH_SQUARES + channel] << 16;
    // In floating point these two would cancel each other's digits.
    __uint128_t scaled_squares = words[IP_STATS_COUNT] * squares;
    __uint128_t squared_sum = (__uint128_t)words[IP_STATS_SUM] * words[IP_STATS_SUM];
    return sqrt((double)(scaled_squares - squared_sum)) / count;
}

void ip_stats_write_json(ip_measurement measurement, ip_text *json) {
    for (int figure = 0; figure < FIGURES; figure++) {
        ip_text_format(json, "%s\"%s\":[", figure ? "]," : "{", figure_names[figure]);
        for (int c = 0; c < measurement.channels; c++) {
            ip_text_add(json, c ? "," : "");
            ip_text_add_double(json, figure_of(measurement, c, figure));
        }
    }
    ip_text_add(json, "]}");
}

// printf would follow the locale's decimal comma.
static void add_fixed(ip_text *text, double value, int width, int decimals) {
    long unit = lround(pow(10, decimals)), scaled = lround(value * (double)unit);
    ip_text_format(text, "%*ld.%0*ld", width, scaled / unit, decimals, scaled % unit);
}

void ip_stats_show(ip_measurement measurement, int columns, ip_text *text) {
    (void)columns;
    int width = measurement.sample == IP_U16 ? 7 : 5;
    ip_text_format(text, "       %*s%*s%*s%*s\n", width, "min", width, "max", width + 3, "mean", width + 3, "std");
    for (int c = 0; c < measurement.channels; c++) {
        ip_text_format(text, "  %-5s%*.0f%*.0f", ip_channel_name(measurement.channels, c), width,
                       figure_of(measurement, c, MINIMUM), width, figure_of(measurement, c, MAXIMUM));
        add_fixed(text, figure_of(measurement, c, MEAN), width, 2);
        add_fixed(text, figure_of(measurement, c, DEVIATION), width, 2);
        ip_text_add(text, "\n");
    }
}

void ip_stats_summarise(ip_measurement measurement, ip_text *text) {
    ip_stats_show(measurement, 0, text);
    ip_text_add(text, "  on a scale of 0 to 1, as normalize takes them: ");
    for (int figure = MEAN; figure <= DEVIATION; figure++) {
        ip_text_format(text, "%s%s", figure == MEAN ? "" : ",", figure_names[figure]);
        for (int c = 0; c < measurement.channels; c++) {
            ip_text_add(text, c ? "/" : "=");
            add_fixed(text, figure_of(measurement, c, figure) / ip_top_level(measurement.sample), 1,
                      measurement.sample == IP_U16 ? 6 : 4);
        }
    }
    ip_text_add(text, "\n");
}
