// A histogram as a bar chart on a terminal.
#include "histogram/histogram.h"

#include <inttypes.h>

enum { CHART_ROWS = 6, EIGHTHS = 8 };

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
    int levels_a_bar = IP_LEVELS / bar_count;

    for (int channel = 0; channel < histogram.channels; channel++) {
        const uint64_t *counts = histogram.words + (size_t)channel * IP_LEVELS;
        uint64_t bars[IP_LEVELS] = {0}, tallest = 1;
        int commonest = 0;
        for (int level = 0; level < IP_LEVELS; level++) {
            uint64_t bar = bars[level / levels_a_bar] += counts[level];
            tallest = bar > tallest ? bar : tallest;
            commonest = counts[level] > counts[commonest] ? level : commonest;
        }
        ip_text_format(text, "  %s: most often %d, in %" PRIu64 " pixels\n",
                       ip_channel_name(histogram.channels, channel), commonest, counts[commonest]);
        add_bars(bars, bar_count, tallest, text);
        ip_text_format(text, "  %-*s%-*s255\n", bar_count / 2, "0", bar_count / 2 - 3, "128");
    }
}
