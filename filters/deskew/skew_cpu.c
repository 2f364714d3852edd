#include "deskew/skew.h"

#include <string.h>

static void sum_cell_row(const ip_image *source, int top, int height, uint32_t *restrict sums) {
    int count = ip_row_bytes(source->shape);
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int y = top; y < top + height; y++) {
        const uint8_t *row = ip_row(source, y);
        for (int at = 0; at < count; at++)
            sums[at] += row[at];
    }
}

static void find_edges(const ip_task *task, const ip_skew_search *search, uint32_t *sums) {
    ip_skew_strip strips[IP_SKEW_STRIPS];
    uint64_t scales[IP_SKEW_STRIPS];
    int levels[3][IP_SKEW_STRIPS];
    for (int s = 0; s < IP_SKEW_STRIPS; s++) {
        strips[s] = ip_skew_strip_at(task->source.shape, s);
        scales[s] = ip_skew_scale(search, strips[s], task->source.shape.channels);
    }
    int16_t *edges = ip_skew_edges(task->scratch, search, 0);
    memset(edges, 0, (size_t)IP_SKEW_STRIPS * search->rows * sizeof *edges);
    for (int y = 0; y < search->rows; y++) {
        sum_cell_row(&task->source, y * search->cell_height, search->cell_height, sums);
        for (int s = 0; s < IP_SKEW_STRIPS; s++) {
            uint32_t sum = 0;
            for (int i = 0; i < strips[s].count; i++)
                sum += sums[strips[s].first + i];
            levels[y % 3][s] = (int)(sum * scales[s] >> 32);
        }
        for (int s = 0; y >= 2 && s < IP_SKEW_STRIPS; s++)
            edges[s * search->rows + y - 1] = ip_skew_edge(levels[(y - 2) % 3][s], levels[y % 3][s]);
    }
}

static void find_gaps(void *scratch, const ip_skew_search *search, int band) {
    int activities[IP_SKEW_STRIPS];
    for (int s = 0; s < IP_SKEW_STRIPS; s++)
        activities[s] = ip_skew_activity(ip_skew_edges(scratch, search, s), search->rows, band);
    for (int panel = 0; panel < IP_SKEW_PANELS; panel++)
        ip_skew_gaps(scratch, search, band)[panel] = ip_skew_gaps_of(activities, panel);
}

static void add_strip(const int16_t *edges, int rows, ip_skew_taps taps, int top, int32_t *restrict sums) {
    int first = top + taps.first;
    if (first < 0 || first + IP_SKEW_BAND + 2 > rows) {
        for (int y = 0; y < IP_SKEW_BAND; y++)
            sums[y] += ip_skew_term(edges, rows, taps, top + y);
        return;
    }
    edges += first;
    for (int y = 0; y < IP_SKEW_BAND; y++)
        sums[y] +=
            (int16_t)(taps.weights[0] * edges[y] + taps.weights[1] * edges[y + 1] + taps.weights[2] * edges[y + 2]);
}

static void add_squares(const int32_t *sums, ip_skew_score *total) {
    uint64_t both = 0, rising = 0;
    for (int y = 0; y < IP_SKEW_BAND; y++) {
        uint32_t size = (uint32_t)ip_max(sums[y], -sums[y]), rise = (uint32_t)ip_max(sums[y], 0);
        both += (uint64_t)size * size;
        rising += (uint64_t)rise * rise;
    }
    ip_skew_add(total, rising, both - rising);
}

static ip_skew_score score(const ip_task *task, const ip_skew_search *search, int angle) {
    int shifts[IP_SKEW_PANEL];
    for (int s = 0; s < IP_SKEW_PANEL; s++)
        shifts[s] = ip_skew_shift(search, task->source.shape.width, angle, s);
    ip_skew_score total = {0};
    for (int panel = 0; panel < IP_SKEW_PANELS; panel++) {
        for (int band = 0; band < ip_skew_bands(search); band++) {
            uint64_t gaps = ip_skew_gaps(task->scratch, search, band)[panel] | (uint64_t)1 << IP_SKEW_PANEL;
            for (int s = 0; s < IP_SKEW_PANEL; s++) {
                if (gaps >> s & 1)
                    continue;
                int32_t sums[IP_SKEW_BAND] = {0};
                for (; !(gaps >> s & 1); s++)
                    add_strip(ip_skew_edges(task->scratch, search, panel * IP_SKEW_PANEL + s), search->rows,
                              ip_skew_taps_at(shifts[s], band, panel), band * IP_SKEW_BAND, sums);
                add_squares(sums, &total);
            }
        }
    }
    return total;
}

// The call with the last row does it all.
void IP_VARIANT(ip_skew_rows)(const ip_task *task, int first, int end) {
    (void)first;
    if (end < task->source.shape.height)
        return;
    const ip_skew_search search = *(const ip_skew_search *)task->constants;
    ip_skew_scores *scores = task->scratch;
    find_edges(task, &search, ip_skew_gaps(task->scratch, &search, ip_skew_bands(&search)));
    for (int band = 0; band < ip_skew_bands(&search); band++)
        find_gaps(task->scratch, &search, band);
    for (int i = 0; i < search.coarse_count; i++)
        scores->coarse[i] = score(task, &search, ip_skew_coarse_angle(&search, i)).weaker;
    for (int i = 0; i < IP_SKEW_FINE; i++) {
        ip_skew_score fine = score(task, &search, ip_skew_fine_angle(&search, scores, i));
        scores->fine[i] = fine.both;
        scores->fine_weaker[i] = fine.weaker;
    }
    ip_skew_decide(&search, scores, task->measurement);
}
