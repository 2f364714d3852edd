// Along a row each pixel waits for its left neighbour, so the vectors run down the rows instead. Each lane is a row,
// one pixel behind the row above it, and so finds all three neighbours in earlier results. Tiles of 16 columns are
// transposed on the way in and out.
#define WIDEST_VECTOR 32 // more rows at once than this would be more streams than the cache follows

#include "codec/png/decode/unfilter.h"
#include "codec/png/format.h"
#include "codec/png/vector.h"

enum { LANES = VECTOR_BYTES, TILE = 16, LONGEST_PIXEL = 8, CACHE_LINE = 64 };

typedef struct wave {
    byte_vector uses_left, uses_above, uses_corner, averages; // by each row's filter
    byte_vector left[LONGEST_PIXEL], corner[LONGEST_PIXEL];   // for the next tile's first pixel
    const uint8_t *sources[LANES];                            // each row's column 0, which lies before the row
    uint8_t *targets[LANES];
} wave;

// Within each 16 bytes, the bytes of the lower or upper halves of a and b in turn.
IP_SPECIALISED byte_vector interleave(byte_vector a, byte_vector b, bool upper) {
#ifdef INTRINSIC
    return upper ? BYTEWISE(unpackhi_epi8, a, b, ) : BYTEWISE(unpacklo_epi8, a, b, );
#else
    byte_vector mixed;
    for (int i = 0; i < TILE; i++)
        mixed[i] = (i % 2 ? b : a)[i / 2 + (upper ? TILE / 2 : 0)];
    return mixed;
#endif
}

// Each round turns the eight bits of a byte's row and column by one.
IP_SPECIALISED void transpose(byte_vector *tile) {
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        byte_vector mixed[TILE];
#pragma GCC unroll 16
        for (int i = 0; i < TILE; i++)
            mixed[i] = interleave(tile[i / 2], tile[i / 2 + TILE / 2], i % 2);
#pragma GCC unroll 16
        for (int i = 0; i < TILE; i++)
            tile[i] = mixed[i];
    }
}

// Every lane moves to the next, and `first` enters.
IP_SPECIALISED byte_vector shift_down(byte_vector lanes, uint8_t first) {
#if VECTOR_BYTES == 32
    __m256i before = _mm256_inserti128_si256(_mm256_set1_epi8((char)first), _mm256_castsi256_si128((__m256i)lanes), 1);
    return (byte_vector)_mm256_alignr_epi8((__m256i)lanes, before, 15);
#elif defined(INTRINSIC)
    return (byte_vector)(_mm_slli_si128((__m128i)lanes, 1) | _mm_cvtsi32_si128(first));
#else
    byte_vector shifted = {first};
    for (int i = 1; i < LANES; i++)
        shifted[i] = lanes[i - 1];
    return shifted;
#endif
}

// Vector `row` of a tile holds that row, and row + 16 where there are 32 lanes.
IP_SPECIALISED byte_vector load_rows(const wave *self, int row, int column) {
#if VECTOR_BYTES == 32
    return (byte_vector)_mm256_loadu2_m128i((const __m128i *)(self->sources[row + TILE] + column),
                                            (const __m128i *)(self->sources[row] + column));
#else
    return load_bytes(self->sources[row] + column);
#endif
}

IP_SPECIALISED void store_rows(const wave *self, int row, int column, byte_vector bytes) {
#if VECTOR_BYTES == 32
    _mm_storeu_si128((__m128i *)(self->targets[row + TILE] + column), _mm256_extracti128_si256((__m256i)bytes, 1));
#endif
    memcpy(self->targets[row] + column, &bytes, TILE);
}

// With zeros for the neighbours that a filter ignores, Paeth is also None, Sub and Up.
IP_SPECIALISED void unfilter_columns(wave *self, byte_vector *tile, const uint8_t *top, int pixel_bytes) {
    byte_vector aboves[TILE];
#pragma GCC unroll 16
    for (int i = 0; i < TILE; i++) {
        byte_vector left = i < pixel_bytes ? self->left[i] : tile[i - pixel_bytes];
        byte_vector corner = i < pixel_bytes ? self->corner[i] : aboves[i - pixel_bytes];
        aboves[i] = shift_down(left, top[i]);
        byte_vector residual = tile[i] + (mean_rounded_down(left, aboves[i]) & self->averages);
        tile[i] = residual + paeth(left & self->uses_left, aboves[i] & self->uses_above, corner & self->uses_corner);
    }
    for (int i = 0; i < pixel_bytes; i++) {
        self->left[i] = tile[TILE - pixel_bytes + i];
        self->corner[i] = aboves[TILE - pixel_bytes + i];
    }
}

// Moves the part of a tile that lies inside the rows. What lies before a row must enter as zeros.
static void move_edge(const wave *self, const ip_png_band *band, int column, byte_vector *tile, bool inwards) {
    for (int row = 0; row < band->rows; row++) {
        int start = row * band->pixel_bytes - column;
        int first = ip_max(start, 0), count = ip_min(start + band->row_bytes, TILE) - first;
        uint8_t *staged = (uint8_t *)&tile[row % TILE] + (ptrdiff_t)(row / TILE * TILE) + first;
        void *to = inwards ? staged : self->targets[row] + column + first;
        const void *from = inwards ? self->sources[row] + column + first : staged;
        if (count == TILE)
            memcpy(to, from, TILE);
        else if (count > 0)
            memcpy(to, from, (size_t)count);
    }
}

IP_SPECIALISED void unfilter_rows(wave *self, const ip_png_band *band, int pixel_bytes) {
    static const uint8_t zeros[TILE] = {0};
    int lag = (band->rows - 1) * pixel_bytes, row_bytes = band->row_bytes;
    for (int column = 0; column < row_bytes + lag; column += TILE) {
        bool inside = column >= lag && column + TILE <= row_bytes;
        byte_vector tile[TILE], edge[TILE];
        if (!inside) {
            memset(edge, 0, sizeof edge);
            move_edge(self, band, column, edge, true);
        }
#pragma GCC unroll 16
        for (int row = 0; row < TILE; row++)
            tile[row] = inside ? load_rows(self, row, column) : edge[row];
        // A quarter of the rows a tile, so that each row's next line of the image is asked for once.
        for (int row = column / TILE % 4; row < LANES; row += 4)
            __builtin_prefetch(self->targets[row] + column + (ptrdiff_t)2 * CACHE_LINE, 1);
        transpose(tile);
        unfilter_columns(self, tile, band->above && column < row_bytes ? band->above + column : zeros, pixel_bytes);
        transpose(tile);
        if (inside) {
#pragma GCC unroll 16
            for (int row = TILE - 1; row >= 0; row--)
                store_rows(self, row, column, tile[row]);
        } else {
#pragma GCC unroll 16
            for (int row = 0; row < TILE; row++)
                edge[row] = tile[row];
            move_edge(self, band, column, edge, false);
        }
    }
}

// Lanes without a row take the first row's addresses, and that row is stored last.
static void unfilter_lanes(const ip_png_band *band) {
    wave self = {0};
    byte_vector types = {0};
    for (int lane = 0; lane < LANES; lane++) {
        size_t row = lane < band->rows ? (size_t)lane : 0, lag = row * (size_t)band->pixel_bytes;
        const uint8_t *filtered = band->filtered + row * ((size_t)band->row_bytes + 1);
        types[lane] = filtered[0];
        self.sources[lane] = filtered + 1 - lag;
        self.targets[lane] = band->target + row * band->stride - lag;
    }
    self.uses_corner = (byte_vector)(types == IP_PNG_PAETH);
    self.uses_left = (byte_vector)(types == IP_PNG_SUB) | self.uses_corner;
    self.uses_above = (byte_vector)(types == IP_PNG_UP) | self.uses_corner;
    self.averages = (byte_vector)(types == IP_PNG_AVERAGE);
    if (band->pixel_bytes == 1)
        unfilter_rows(&self, band, 1);
    else if (band->pixel_bytes == 2)
        unfilter_rows(&self, band, 2);
    else if (band->pixel_bytes == 3)
        unfilter_rows(&self, band, 3);
    else if (band->pixel_bytes == 4)
        unfilter_rows(&self, band, 4);
    else if (band->pixel_bytes == 6)
        unfilter_rows(&self, band, 6);
    else
        unfilter_rows(&self, band, 8);
}

void IP_VARIANT(ip_png_unfilter)(const ip_png_band *band) {
    ip_png_band part = *band;
    for (int first = 0; first < band->rows; first += LANES) {
        part.rows = ip_min(LANES, band->rows - first);
        part.filtered = band->filtered + (size_t)first * ((size_t)band->row_bytes + 1);
        part.target = band->target + (size_t)first * band->stride;
        part.above = first ? part.target - band->stride : band->above;
        unfilter_lanes(&part);
    }
}
