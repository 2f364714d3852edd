// A histogram as a bar chart on a terminal.
#include "histogram/histogram.h"

#include <inttypes.h>

enum { CHART_ROWS = 6, EIGHTHS = 8 };

// Cameras and scanners often fill only the lowest 10 or 12 bits. Alpha has all of them.
ip_binned_histogram ip_bin_histogram(ip_measurement histogram, int channel) {
    int levels = ip_level_count(histogram), colors = ip_color_channels(histogram.channels);
    ip_binned_histogram bins = {.levels_a_bin = channel < colors ? 1 : levels / IP_LEVELS};
    for (int i = 0; i < colors * levels; i++)
        while (histogram.words[i] && i % levels >= bins.levels_a_bin * IP_LEVELS)
            bins.levels_a_bin *= 2;
    for (int level = 0; level < bins.levels_a_bin * IP_LEVELS; level++)
        bins.counts[level / bins.levels_a_bin] += histogram.words[channel * levels + level];
    return bins;
}

static void add_bars(const uint64_t *bars, int count, uint64_t tallest, ip_text *text) {
    static const char *const blocks[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    for (int row = CHART_ROWS - 1; row >= 0; row--) {
        ip_text_add(text, "  ");
        for (int i = 0; i < count; i++) {
            int height = (int)((double)bars[i] / (double)tallest * CHART_ROWS * EIGHTHS + 0.5);
            ip_text_add(text, blocks[ip_clamp(ip_max(height, bars[i] > 0) - row * EIGHTHS, 0, EIGHTHS)]);
        }
        ip_text_add(text, "\n");
    }
}

void ip_histogram_chart(ip_measurement histogram, int columns, ip_text *text) {
    int bar_count = 16;
    while (2 * bar_count + 2 <= columns && bar_count < 128)
        bar_count *= 2;
    int bins_a_bar = IP_LEVELS / bar_count, levels = ip_level_count(histogram);

    for (int channel = 0; channel < histogram.channels; channel++) {
        const uint64_t *counts = histogram.words + (size_t)channel * (size_t)levels;
        ip_binned_histogram bins = ip_bin_histogram(histogram, channel);
        uint64_t bars[IP_LEVELS] = {0}, tallest = 1;
        for (int bin = 0; bin < IP_LEVELS; bin++) {
            uint64_t bar = bars[bin / bins_a_bar] += bins.counts[bin];
            tallest = bar > tallest ? bar : tallest;
        }
        int commonest = 0, shown = bins.levels_a_bin * IP_LEVELS;
        for (int level = 0; level < levels; level++)
            commonest = counts[level] > counts[commonest] ? level : commonest;
        ip_text_format(text, "  %s: most often %d, in %" PRIu64 " pixels\n",
                       ip_channel_name(histogram.channels, channel), commonest, counts[commonest]);
        add_bars(bars, bar_count, tallest, text);
        ip_text_format(text, "  %-*s%-*d%*d\n", bar_count / 2, "0", bar_count / 4, shown / 2, bar_count / 4, shown - 1);
    }
}
