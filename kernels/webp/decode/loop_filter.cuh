// Smooths the edges of the blocks in a row of macroblocks. It is the work of one warp, and a lane takes a line of
// samples that crosses them.
#pragma once

#include "webp/decode/job.cuh"

namespace webp_decode {

__device__ __forceinline__ int clip_signed(int value) {
    return ip_clamp(value, INT8_MIN, INT8_MAX);
}

// The edge lies before `line[0]`. This moves the samples at that distance from it toward each other.
__device__ __forceinline__ void draw_together(int *line, int distance, int before, int after) {
    line[-1 - distance] = clip_byte(line[-1 - distance] + before);
    line[distance] = clip_byte(line[distance] - after);
}

template <bool BetweenMacroblocks>
__device__ __forceinline__ void filter_edge(int *line, ip_vp8_filter filter, bool is_simple) {
    int limit = filter.edge_limit + (BetweenMacroblocks ? 4 : 0);
    int nearest = max(abs(line[-2] - line[-1]), abs(line[1] - line[0]));
    int further = max(max(abs(line[-4] - line[-3]), abs(line[-3] - line[-2])),
                      max(abs(line[3] - line[2]), abs(line[2] - line[1])));
    if (2 * abs(line[-1] - line[0]) + abs(line[-2] - line[1]) / 2 > limit ||
        (!is_simple && max(nearest, further) > filter.inner_limit))
        return;
    bool is_narrow = is_simple || nearest > filter.variance_limit;
    int step =
        clip_signed(3 * (line[0] - line[-1]) + (is_narrow || BetweenMacroblocks ? clip_signed(line[-2] - line[1]) : 0));
    if (BetweenMacroblocks && !is_narrow) {
#pragma unroll
        for (int distance = 0; distance < 3; distance++) {
            int change = (9 * (3 - distance) * step + 63) >> 7;
            draw_together(line, distance, change, change);
        }
        return;
    }
    int after = clip_signed(step + 4) >> 3;
    draw_together(line, 0, clip_signed(step + 3) >> 3, after);
    if (!is_narrow)
        draw_together(line, 1, (after + 1) >> 1, (after + 1) >> 1);
}

// The samples from `first` to before `end`, counted from the macroblock's edge, hold the edges that are filtered.
__device__ __forceinline__ void filter_line(uint8_t *samples, ptrdiff_t step, int first, int end, ip_vp8_filter filter,
                                            bool is_simple) {
    int held[BLOCK_SIDE + MACROBLOCK_SIDE], *line = held + BLOCK_SIDE;
#pragma unroll
    for (int i = -BLOCK_SIDE; i < MACROBLOCK_SIDE; i++)
        line[i] = i >= first && i < end ? samples[i * step] : 0;
    if (first < 0)
        filter_edge<true>(line, filter, is_simple);
#pragma unroll
    for (int edge = BLOCK_SIDE; edge < MACROBLOCK_SIDE; edge += BLOCK_SIDE)
        if (edge < end)
            filter_edge<false>(line + edge, filter, is_simple);
#pragma unroll
    for (int i = 1 - BLOCK_SIDE; i < MACROBLOCK_SIDE - 2; i++)
        if (i >= first && i < end)
            samples[i * step] = static_cast<uint8_t>(line[i]);
}

__device__ __forceinline__ void filter_row(const Job &job, int row) {
    LaneLine own = line_of_lane();
    Plane plane = job.planes[own.plane];
    bool is_simple = job.frame.has_simple_filter; // which leaves chroma alone
    uint8_t *corner = plane.samples + size_t{plane.stride} * row * own.side;
    for (int column = 0; column < job.columns; column++, corner += own.side) {
        Macroblock macroblock = job.macroblocks_of(row)[column];
        ip_vp8_filter filter = job.frame.segments[macroblock.segment].filters[macroblock.is_split ? 1 : 0];
        int end = macroblock.is_split || macroblock.has_detail ? own.side : BLOCK_SIDE;
#pragma unroll 1
        for (int down = 0; down < 2 && filter.edge_limit; down++) {
            ptrdiff_t along = down ? plane.stride : 1, beside = down ? 1 : plane.stride;
            if (own.plane == 0 || !is_simple)
                filter_line(corner + own.index * beside, along, (down ? row : column) ? -BLOCK_SIDE : 0, end, filter,
                            is_simple);
            __syncwarp();
        }
    }
}

} // namespace webp_decode
