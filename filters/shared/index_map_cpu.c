#include "shared/index_map.h"
#include "shared/simd/pixel_vector.h"

static void fill_pixels(uint8_t *row, int first, int end, const uint8_t *fill, int channels) {
    if (end <= first)
        return;
    uint8_t *start = row + (size_t)first * channels;
    size_t size = (size_t)(end - first) * channels;
    memcpy(start, fill, (size_t)channels);
    for (size_t done = (size_t)channels; done < size; done *= 2)
        memcpy(start + done, start, ip_min_size(done, size - done));
}

// `last` is the source pixel for the first target pixel; the others lie to its left.
IP_SPECIALISED void copy_reversed(uint8_t *restrict to, const uint8_t *restrict last, int count, int channels) {
    int x = 0;
#if IP_VECTOR_BYTES > 16
    // AVX-512 moves bytes across the whole vector, and AVX2 within a lane.
    const int size = IP_VECTOR_BYTES == 64 ? 64 : IP_LANE_BYTES, run = size / channels;
    ip_byte_vector order = {0};
#pragma GCC unroll 64
    for (int i = 0; i < size; i++)
        order[i] = (uint8_t)((run - 1 - i / channels) * channels + i % channels);
    for (; (count - x) * channels >= size; x += run) {
        const void *from = last - (ptrdiff_t)(x + run - 1) * channels;
        __builtin_prefetch(last + (ptrdiff_t)x * channels); // the next row, mostly
        ip_prefetch_ahead(to + (size_t)x * channels);
#if IP_VECTOR_BYTES == 64
        ip_store(to + (size_t)x * channels, IP_INTRINSIC(permutexvar_epi8, order, ip_load(from)));
#else
        _mm_storeu_si128((void *)(to + (size_t)x * channels),
                         _mm_shuffle_epi8(_mm_loadu_si128(from), _mm256_castsi256_si128((__m256i)order)));
#endif
    }
#endif
    for (; x < count; x++)
        memcpy(to + (size_t)x * channels, last - (ptrdiff_t)x * channels, (size_t)channels);
}

// Where a rectangle of the target lies, and how its source moves for a step right or down in it.
typedef struct walk {
    uint8_t *to;
    const uint8_t *from;
    ptrdiff_t to_stride, right, down;
} walk;

IP_SPECIALISED walk moved(walk at, int x, int y, int channels) {
    at.to += y * at.to_stride + (ptrdiff_t)x * channels;
    at.from += x * at.right + y * at.down;
    return at;
}

// Meanwhile the next row arrives, which memcpy cannot know of.
IP_SPECIALISED void copy_row(walk at, size_t size) {
    size_t done = 0;
    for (; done + IP_CACHE_LINE <= size; done += IP_CACHE_LINE) {
        ip_prefetch(at.from + done, (size_t)at.down);
        ip_prefetch(at.to + done, (size_t)at.to_stride);
        memcpy(at.to + done, at.from + done, IP_CACHE_LINE);
    }
    memcpy(at.to + done, at.from + done, size - done);
}

IP_SPECIALISED void copy_pixel_by_pixel(walk at, int width, int height, int channels) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            memcpy(moved(at, x, y, channels).to, moved(at, x, y, channels).from, (size_t)channels);
}

// The pixels of a lane. RGB is widened to four bytes.
IP_SPECIALISED int square_side(int channels) {
    return channels == 3 ? 4 : IP_LANE_BYTES / channels;
}

// A square of pixels for each lane, side by side. Interleaving the upper and lower halves of a square log2(side) times
// transposes it. With RGB, up to `room` pixels of each row may be overwritten.
IP_SPECIALISED void transpose_squares(walk at, int room, int channels) {
    static const uint8_t widen[] = {0, 1, 2, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9, 10, 11, 11};
    const int side = square_side(channels);
    ip_vector rows[IP_LANE_BYTES], next[IP_LANE_BYTES];
    if (at.down < 0) {
        at = moved(at, 0, side - 1, channels);
        at.to_stride = -at.to_stride;
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) {
        const uint8_t *starts[IP_LANES];
        for (int lane = 0; lane < IP_LANES; lane++)
            starts[lane] = at.from + (lane * side + i) * at.right;
        rows[i] = ip_load_lanes(starts, 0);
        if (channels == 3)
            rows[i] = ip_pick_bytes(rows[i], ip_repeat_lane(widen));
    }
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            next[i] = ip_zip(rows[i / 2], rows[i / 2 + side / 2], IP_LANE_BYTES / side, i % 2);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = next[i];
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; i++) {
        if (channels == 3)
            ip_store_pixels(at.to + i * at.to_stride, rows[i], 3, room);
        else
            ip_store(at.to + i * at.to_stride, rows[i]);
    }
}

// The hardware prefetches neither down a column nor along so many rows at once.
IP_SPECIALISED void prefetch_tile(walk at, int width, int height, int channels) {
    for (int y = 0; y < height; y++)
        ip_prefetch(at.to, (size_t)(y * at.to_stride));
    const uint8_t *lowest = moved(at, 0, at.down < 0 ? height - 1 : 0, channels).from;
    for (int x = 0; x < width; x++)
        for (int byte = 0; byte < height * channels + IP_CACHE_LINE - 1; byte += IP_CACHE_LINE)
            ip_prefetch(lowest, (size_t)(x * at.right + ip_min(byte, height * channels - 1)));
}

// In bands of rows, so that the lines in progress stay in the first-level cache. The last squares each way step back
// over those before them.
IP_SPECIALISED void copy_transposed(walk at, int width, int height, int channels) {
    enum { BAND = 64 };
    const int side = square_side(channels), step = IP_LANES * side, ahead = 2 * IP_CACHE_LINE / channels;
    if (width < step || height < side || (channels == 3 && IP_LANES == 1) || channels > 4) {
        for (int x = 0; x < width; x += BAND)
            copy_pixel_by_pixel(moved(at, x, 0, channels), ip_min(BAND, width - x), height, channels);
        return;
    }
    for (int top = 0; top < height; top += BAND) {
        int bottom = ip_min(top + BAND, height);
        for (int next = 0; next < width; next += step) {
            int x = ip_min(next, width - step);
            if (x + ahead + step <= width)
                prefetch_tile(moved(at, x + ahead, top, channels), step, bottom - top, channels);
            for (int y = top; y < bottom; y += side)
                transpose_squares(moved(at, x, ip_min(y, height - side), channels), width - x, channels);
        }
    }
}

IP_SPECIALISED void copy_inside(const ip_task *task, int first, int end, int channels) {
    const ip_index_map *map = task->constants;
    int left = map->inside.x, width = map->inside.width;
    int source_x = map->origin_x + map->step_x * (map->transposed ? first : left);
    int source_y = map->origin_y + map->step_y * (map->transposed ? left : first);
    ptrdiff_t along_row = (ptrdiff_t)map->step_x * channels,
              along_column = map->step_y * (ptrdiff_t)task->source.stride;
    walk at = {.to = ip_row(&task->target, first) + (size_t)left * channels,
               .from = ip_row(&task->source, source_y) + (size_t)source_x * channels,
               .to_stride = (ptrdiff_t)task->target.stride,
               .right = map->transposed ? along_column : along_row,
               .down = map->transposed ? along_row : along_column};
    if (map->transposed) {
        copy_transposed(at, width, end - first, channels);
        return;
    }
    for (int y = 0; y < end - first; y++) {
        walk row = moved(at, 0, y, channels);
        if (map->step_x > 0)
            copy_row(row, (size_t)width * channels);
        else
            copy_reversed(row.to, row.from, width, channels);
    }
}

// Afterwards, when the ends of the rows are in the cache.
static void fill_outside(const ip_task *task, int first, int end, const uint8_t *fill, int pixel_bytes) {
    const ip_index_map *map = task->constants;
    for (int y = first; y < end && map->fills; y++) {
        bool shows_source = y >= map->inside.y && y < map->inside.y + map->inside.height;
        uint8_t *row = ip_row(&task->target, y);
        fill_pixels(row, 0, shows_source ? map->inside.x : 0, fill, pixel_bytes);
        fill_pixels(row, shows_source ? map->inside.x + map->inside.width : 0, task->target.shape.width, fill,
                    pixel_bytes);
    }
}

void IP_VARIANT(ip_index_map_rows)(const ip_task *task, int first, int end) {
    const ip_index_map *map = task->constants;
    int top = ip_max(first, map->inside.y), bottom = ip_min(end, map->inside.y + map->inside.height);
    if (top < bottom)
        IP_WITH_CHANNELS(task->target.shape.channels, copy_inside, task, top, bottom);
    fill_outside(task, first, end, map->fill, task->target.shape.channels);
}

// Moving a pixel asks only for its size, so each byte counts as a channel.
IP_SPECIALISED void copy_inside_16(const ip_task *task, int first, int end, int channels) {
    copy_inside(task, first, end, 2 * channels);
}

void IP_VARIANT(ip_index_map_16_rows)(const ip_task *task, int first, int end) {
    const ip_index_map *map = task->constants;
    int top = ip_max(first, map->inside.y), bottom = ip_min(end, map->inside.y + map->inside.height);
    if (top < bottom)
        IP_WITH_CHANNELS(task->target.shape.channels, copy_inside_16, task, top, bottom);
    uint16_t fill[IP_MAX_CHANNELS];
    for (int c = 0; c < IP_MAX_CHANNELS; c++)
        fill[c] = (uint16_t)ip_widened(map->fill[c]);
    fill_outside(task, first, end, (const uint8_t *)fill, 2 * task->target.shape.channels);
}
