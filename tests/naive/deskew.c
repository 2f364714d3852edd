// This holds the bytes still. Whether the angle is right is for tests/cli/test_deskew.py.
#include "support/naive.h"

#include <math.h>
#include <stdlib.h>

enum { STRIPS = 128, PANEL = 32, BAND = 64 };

typedef struct strips {
    int width, cell_height, rows;
    int (*edges)[STRIPS];
    bool (*gaps)[STRIPS];
} strips;

static int cell(const ip_image *source, int strip, int row, int height) {
    int left = source->shape.width * strip / STRIPS, channels = source->shape.channels;
    int width = ip_max(source->shape.width * (strip + 1) / STRIPS - left, 1);
    int64_t sum = 0;
    for (int i = 0; i < width * height * channels; i++)
        sum += *naive_at(source, left + i / channels % width, row * height + i / channels / width, i % channels);
    return (int)(sum * ((4LL << 32) / width / height / ip_color_channels(channels)) >> 32);
}

static int edge(const strips *page, int strip, int row) {
    return row >= 0 && row < page->rows ? page->edges[row][strip] : 0;
}

static void find_gaps(const strips *page, int band) {
    int activity[STRIPS] = {0}, totals[STRIPS / PANEL] = {0};
    for (int s = 0; s < STRIPS; s++) {
        for (int y = band * BAND - BAND / 2; y < band * BAND + BAND * 3 / 2; y++)
            activity[s] += edge(page, s, y) * edge(page, s, y);
        totals[s / PANEL] += activity[s];
    }
    for (int s = 0; s < STRIPS; s++)
        page->gaps[band][s] = activity[s] < totals[s / PANEL] / PANEL / 4;
}

static strips strips_of(const ip_image *source, ip_arena *arena) {
    ip_shape shape = source->shape;
    int height = ip_max((ip_min(shape.width, shape.height) + 500) / 1000, 1 + shape.height / 16384);
    strips page = {shape.width, height, shape.height / height};
    page.edges = ip_arena_take_zeroed(arena, (size_t)page.rows * sizeof *page.edges);
    page.gaps = ip_arena_take(arena, (size_t)page.rows * sizeof *page.gaps);
    for (int y = 1; y < page.rows - 1; y++)
        for (int s = 0; s < STRIPS; s++)
            page.edges[y][s] = ip_clamp(cell(source, s, y + 1, height) - cell(source, s, y - 1, height), -255, 255);
    for (int band = 0; band * BAND < page.rows; band++)
        find_gaps(&page, band);
    return page;
}

// In eighths of a row.
static int shift_of(const strips *page, int strip, int angle) {
    double x = angle * (M_PI / 18000), x2 = x * x;
    double slope = trunc(65536 * (x * (945 - (105 - x2) * x2) / (945 - (420 - 15 * x2) * x2)));
    double shift = trunc(slope * ((PANEL - 1) / 2.0 - strip % PANEL) * page->width / STRIPS / page->cell_height);
    return (int)floor(shift / 8192 + 0.5);
}

static uint64_t take_squares(int64_t *sums, bool both) {
    int64_t squares[2] = {0};
    for (int y = 0; y < BAND; y++) {
        squares[sums[y] > 0] += sums[y] * sums[y];
        sums[y] = 0;
    }
    return (uint64_t)(both ? squares[0] + squares[1] : squares[squares[1] < squares[0]]);
}

static uint64_t score(const strips *page, int angle, bool both) {
    uint64_t total = 0;
    int64_t sums[BAND] = {0};
    for (int band = 0; band * BAND < page->rows; band++) {
        for (int s = 0; s < STRIPS; s++) {
            int eighths = shift_of(page, s, angle) + (3 * band + s / PANEL * 2) % 8 - 4;
            int whole = (int)floor(eighths / 8.0 + 0.5), t = eighths - 8 * whole;
            for (int y = 0; y < BAND && !page->gaps[band][s]; y++) {
                int row = band * BAND + y + whole;
                sums[y] += (4 - t) * (4 - t) * edge(page, s, row - 1) + (96 - 2 * t * t) * edge(page, s, row) +
                           (4 + t) * (4 + t) * edge(page, s, row + 1);
            }
            if (page->gaps[band][s] || s % PANEL == PANEL - 1)
                total += take_squares(sums, both);
        }
    }
    return total;
}

static int ascending(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

// Leaves the scores sorted.
static int best_angle(const strips *page, int centre, int step, int reach, uint64_t *scores) {
    int best = 0;
    for (int i = 0; i <= 2 * reach; i++) {
        scores[i] = score(page, centre + (i - reach) * step, step < 50);
        best = scores[i] > scores[best] ? i : best;
    }
    qsort(scores, 2 * (size_t)reach + 1, sizeof *scores, ascending);
    return centre + (best - reach) * step;
}

static int turn_for(const strips *page, int most) {
    uint64_t coarse[200], fine[31];
    int reach = ip_max(most, 1000) / 50 + 2;
    int angle = best_angle(page, best_angle(page, 0, 50, reach, coarse), 5, 15, fine),
        turn = ip_clamp(angle, -most, most);
    double weaker = (double)score(page, angle, false);
    double gain = (weaker - (double)coarse[reach] - 0x1p34) / ((double)coarse[reach] + 1);
    double balance = 2 * weaker / ((double)fine[30] + 1);
    return (gain > 5 || gain * pow(balance, 3) > 0.625) && abs(turn) >= 10 && abs(angle - turn) <= 20 ? turn : 0;
}

// An image as rows or as columns.
typedef struct lines {
    ip_image image;
    bool are_rows;
    int count, length, spacing;
} lines;

static lines lines_of(ip_image image, bool are_rows, int spacing) {
    int sides[2] = {image.shape.width, image.shape.height};
    return (lines){image, are_rows, sides[are_rows], sides[!are_rows], spacing};
}

static uint8_t *sample(const lines *of, int line, int place, int channel) {
    return of->are_rows ? naive_at(&of->image, place, line, channel) : naive_at(&of->image, line, place, channel);
}

static int continued(const lines *of, int line, int place, int channel) {
    if (place >= 0 && place < of->length)
        return *sample(of, line, place, channel);
    uint64_t tones[27];
    for (int i = 0; i < 27; i++)
        tones[i] = *sample(of, ip_clamp(line + (i - 13) * of->spacing, 0, of->count - 1),
                           place < 0 ? 0 : of->length - 1, channel);
    for (int apart = 9; apart > 0; apart /= 3) {
        for (int i = 0; i < apart; i++) {
            uint64_t three[] = {tones[i], tones[i + apart], tones[i + 2 * apart]};
            qsort(three, 3, sizeof *three, ascending);
            tones[i] = three[1];
        }
    }
    return (int)tones[0];
}

static int interpolated(const lines *of, int line, double place, int channel) {
    place = floor(place * 64 + 0.5) / 64;
    double t = place - floor(place);
    int weights[4] = {-(int)round(32 * t * (1 - t) * (1 - t)), 0, (int)round(32 * t * (1 + 4 * t - 3 * t * t)),
                      -(int)round(32 * t * t * (1 - t))};
    weights[1] = 64 - weights[0] - weights[2] - weights[3];
    int sum = 32;
    for (int i = 0; i < 4; i++)
        sum += weights[i] * continued(of, line, (int)floor(place) - 1 + i, channel);
    return ip_clamp(sum / 64, 0, 255);
}

static ip_image sheared(lines source, int length, double slope, const naive_context *context) {
    ip_shape shape = source.image.shape;
    *(source.are_rows ? &shape.width : &shape.height) = length;
    lines result = lines_of(naive_image(context, shape), source.are_rows, 0);
    double start = round(((source.length - length) / 2.0 - slope * (source.count - 1) / 2) * 0x1p32);
    for (int line = 0; line < source.count; line++)
        for (int i = 0; i < length; i++)
            for (int c = 0; c < shape.channels; c++)
                *sample(&result, line, i, c) =
                    (uint8_t)interpolated(&source, line, i + (start + round(slope * 0x1p32) * line) / 0x1p32, c);
    return result.image;
}

ip_image naive_deskew(const ip_image *source, const naive_context *context) {
    strips page = strips_of(source, context->arena);
    int turn = turn_for(&page, (int)(context->use->values[0].number * 100 + 1e-6));
    context->measurement[0] = 1;
    context->measurement[1] = turn != 0;
    context->measurement[turn > 0 ? 2 : 3] = (uint64_t)abs(turn);
    if (turn == 0)
        return *source;
    double angle = turn / 100.0 * (M_PI / 180), slope = tan(angle / 2);
    int width = source->shape.width, height = source->shape.height, spacing = 1 + ip_min(width, height) / 256;
    if (context->use->values[1].word == 1) {
        width = (int)ceil(source->shape.width * cos(angle) + source->shape.height * fabs(sin(angle)));
        height = (int)ceil(source->shape.height * cos(angle) + source->shape.width * fabs(sin(angle)));
    }
    ip_image image =
        sheared(lines_of(*source, true, spacing), width + 6 + 2 * (int)(fabs(slope) * height / 2), slope, context);
    image = sheared(lines_of(image, false, spacing), height, -sin(angle), context);
    return sheared(lines_of(image, true, 0), width, slope, context);
}
