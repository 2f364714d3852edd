// Finds the angle of a page's lines.
//
// The page is reduced to upright strips, which hold how much brighter it gets downwards, so shading hardly shows. At
// the right angle the strips' edges line up, and their sums along a line are largest. The lines of two columns need not
// meet, so a sum ends at any gap, and with its panel: a quarter of the width. A line has an upper and a lower edge, and
// a horizon or the paper's rim has one, so in each band of rows only the weaker direction counts.
#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// Angles are hundredths of a degree: those by which the page is turned clockwise.
enum { IP_SKEW_IMAGES, IP_SKEW_TURNED, IP_SKEW_CLOCKWISE, IP_SKEW_ANTICLOCKWISE, IP_SKEW_WORDS };

enum {
    IP_SKEW_STRIPS = 128,
    IP_SKEW_PANELS = 4,
    IP_SKEW_PANEL = IP_SKEW_STRIPS / IP_SKEW_PANELS,
    IP_SKEW_BAND = 64,
    IP_SKEW_COARSE_STEP = 50,
    IP_SKEW_MOST_COARSE = 2 * (4500 / IP_SKEW_COARSE_STEP + 2) + 1,
    IP_SKEW_FINE_STEP = 5,
    IP_SKEW_FINE = 31,
};

typedef struct ip_skew_search {
    int most_angle;
    int coarse_count; // around 0
    int cell_height, rows;
} ip_skew_search;

// The scratch memory starts with this. The edges follow, strip by strip, then the gaps, and a row of sums for the CPU.
typedef struct ip_skew_scores {
    uint64_t coarse[IP_SKEW_MOST_COARSE]; // of the weaker directions
    uint64_t fine[IP_SKEW_FINE];          // of both, which does not jump when an edge crosses into another band
    uint64_t fine_weaker[IP_SKEW_FINE];
} ip_skew_scores;

IP_SHARED int16_t *ip_skew_edges(void *scratch, const ip_skew_search *search, int strip) {
    return (int16_t *)((ip_skew_scores *)scratch + 1) + (size_t)strip * (size_t)search->rows;
}

IP_SHARED int ip_skew_bands(const ip_skew_search *search) {
    return (search->rows + IP_SKEW_BAND - 1) / IP_SKEW_BAND;
}

// For each panel of a band, a bit for each strip that is a gap.
IP_SHARED uint32_t *ip_skew_gaps(void *scratch, const ip_skew_search *search, int band) {
    return (uint32_t *)(void *)ip_skew_edges(scratch, search, IP_SKEW_STRIPS) + (size_t)band * IP_SKEW_PANELS;
}

// In a band and half of each neighbour, which a slanting line may reach.
IP_SHARED int ip_skew_activity(const int16_t *edges, int rows, int band) {
    int sum = 0, top = band * IP_SKEW_BAND - IP_SKEW_BAND / 2, end = ip_min(top + 2 * IP_SKEW_BAND, rows);
    for (int y = ip_max(top, 0); y < end; y++)
        sum += edges[y] * edges[y];
    return sum;
}

// A gap has less than a quarter of the activity of its panel's average strip.
IP_SHARED uint32_t ip_skew_gaps_of(const int *activities, int panel) {
    int mean = 0;
    activities += (ptrdiff_t)panel * IP_SKEW_PANEL;
    for (int s = 0; s < IP_SKEW_PANEL; s++)
        mean += activities[s];
    mean /= IP_SKEW_PANEL;
    uint32_t gaps = 0;
    for (int s = 0; s < IP_SKEW_PANEL; s++)
        gaps |= (uint32_t)(activities[s] < mean / 4) << s;
    return gaps;
}

typedef struct ip_skew_strip {
    int first, count; // samples of a row
} ip_skew_strip;

IP_SHARED ip_skew_strip ip_skew_strip_at(ip_shape shape, int strip) {
    int left = (int)((int64_t)shape.width * strip / IP_SKEW_STRIPS);
    int right = (int)((int64_t)shape.width * (strip + 1) / IP_SKEW_STRIPS);
    ip_skew_strip place = {left * shape.channels, ip_max(right - left, 1) * shape.channels};
    return place;
}

// A cell's sum times this, over 2^32, is in quarters of a level. Alpha counts on top, for ink on a clear sheet.
IP_SHARED uint64_t ip_skew_scale(const ip_skew_search *search, ip_skew_strip strip, int channels) {
    return ((uint64_t)4 << 32) /
           ((uint64_t)(strip.count / channels * ip_color_channels(channels)) * search->cell_height);
}

// From the cells above and below. The limit keeps a few black bars from outweighing the text.
IP_SHARED int16_t ip_skew_edge(int above, int below) {
    return (int16_t)ip_clamp(below - above, -255, 255);
}

// A strip's part in the sum of row y is its rows from y + `first` on, with these weights.
typedef struct ip_skew_taps {
    int first;
    int16_t weights[3];
} ip_skew_taps;

// How far a strip lies below its panel's centre, in eighths of a row. The tangent is Padé's, which needs no library.
IP_SHARED int ip_skew_shift(const ip_skew_search *search, int width, int angle, int strip) {
    double x = angle * (3.14159265358979323846 / 18000), square = x * x;
    double tangent = x * (945 - (105 - square) * square) / (945 - (420 - 15 * square) * square);
    int64_t from_centre = (int64_t)(IP_SKEW_PANEL - 1 - 2 * (strip % IP_SKEW_PANEL)) * width;
    int64_t scaled = (int64_t)(tangent * 65536) * from_centre / ((int64_t)2 * IP_SKEW_STRIPS * search->cell_height);
    return (int)((scaled + 4096) >> 13);
}

// A quadratic spline. It blurs least at whole rows, which would favour the angle 0, so each sum starts at another
// fraction of a row.
IP_SHARED ip_skew_taps ip_skew_taps_at(int shift, int band, int panel) {
    int eighths = shift + (3 * band + 2 * panel) % 8, part = eighths & 7;
    int upper = (8 - part) * (8 - part), lower = part * part;
    ip_skew_taps taps = {(eighths >> 3) - 1, {(int16_t)upper, (int16_t)(128 - upper - lower), (int16_t)lower}};
    return taps;
}

// Beyond a strip's ends there are no edges.
IP_SHARED int ip_skew_term(const int16_t *edges, int rows, ip_skew_taps taps, int y) {
    int term = 0;
    for (int i = 0; i < 3; i++)
        term += (unsigned)(y + taps.first + i) < (unsigned)rows ? taps.weights[i] * edges[y + taps.first + i] : 0;
    return term;
}

typedef struct ip_skew_score {
    uint64_t weaker, both;
} ip_skew_score;

// Takes the squares of a band's sums, by their sign.
IP_SHARED void ip_skew_add(ip_skew_score *score, uint64_t rising, uint64_t falling) {
    score->weaker += rising < falling ? rising : falling;
    score->both += rising + falling;
}

IP_SHARED int ip_skew_best(const uint64_t *scores, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        best = scores[i] > scores[best] ? i : best;
    return best;
}

IP_SHARED int ip_skew_coarse_angle(const ip_skew_search *search, int index) {
    return (index - search->coarse_count / 2) * IP_SKEW_COARSE_STEP;
}

IP_SHARED int ip_skew_fine_angle(const ip_skew_search *search, const ip_skew_scores *scores, int index) {
    return ip_skew_coarse_angle(search, ip_skew_best(scores->coarse, search->coarse_count)) +
           (index - IP_SKEW_FINE / 2) * IP_SKEW_FINE_STEP;
}

IP_SHARED uint64_t ip_skew_median(const uint64_t *scores, int count) {
    uint64_t median = UINT64_MAX;
    for (int i = 0; i < count; i++) {
        int at_most = 0;
        for (int k = 0; k < count; k++)
            at_most += scores[k] <= scores[i];
        median = 2 * at_most > count && scores[i] < median ? scores[i] : median;
    }
    return median;
}

// The best angle must stand out from the others, by more than a faint line would make it. Less is enough the more
// alike the two directions are, as they are in print. The figures part real scans from photographs.
IP_SHARED bool ip_skew_shows_lines(uint64_t typical, uint64_t weaker, uint64_t both) {
    const double faint_line = IP_SKEW_PANEL * 128 * 4 * 8;
    double gain = ((double)weaker - (double)typical - faint_line * faint_line) / ((double)typical + 1);
    double balance = 2 * (double)weaker / ((double)both + 1);
    return gain > 5 || gain * balance * balance * balance > 0.625;
}

IP_SHARED void ip_skew_decide(const ip_skew_search *search, const ip_skew_scores *scores, uint64_t *measurement) {
    enum { LEAST_ANGLE = 10, TOLERANCE = 20 };
    int best = ip_skew_best(scores->fine, IP_SKEW_FINE), angle = ip_skew_fine_angle(search, scores, best);
    int size = ip_max(angle, -angle), turn = ip_min(size, search->most_angle);
    uint64_t typical = ip_skew_median(scores->coarse, search->coarse_count);
    bool has_lines = ip_skew_shows_lines(typical, scores->fine_weaker[best], scores->fine[best]);
    bool turns = has_lines && turn >= LEAST_ANGLE && size <= turn + TOLERANCE;
    measurement[IP_SKEW_IMAGES] = 1;
    measurement[IP_SKEW_TURNED] = turns;
    measurement[angle > 0 ? IP_SKEW_CLOCKWISE : IP_SKEW_ANTICLOCKWISE] = turns ? (uint64_t)turn : 0;
}

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_skew_rows);
ip_gpu_launcher ip_skew_launch;

IP_END_C
