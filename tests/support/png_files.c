#include "support/png_files.h"

#include "codec/png/chunks.h"

#include <libdeflate.h>
#include <stdlib.h>

enum { END_OF_BLOCK = 256, SYMBOLS = 286, DISTANCES = 30, LENGTH_SYMBOLS = 19, WINDOW = 32768, HEADER_ROOM = 400 };

static uint8_t *put_chunk(uint8_t *chunk, const char *type, const uint8_t *content, size_t size) {
    if (size)
        memcpy(chunk + IP_PNG_CHUNK_HEAD, content, size);
    return ip_png_seal_chunk(chunk, type, size);
}

ip_bytes png_of_parts(png_parts parts, ip_arena *arena) {
    ip_bytes stream = parts.zlib_stream;
    size_t chunks = ip_divide_up(stream.size, parts.chunk_bytes);
    uint8_t *start = ip_arena_take(arena, stream.size + chunks * IP_PNG_CHUNK_OVERHEAD + 2048);
    uint8_t ihdr[IP_PNG_IHDR_BYTES] = {[8] = (uint8_t)(parts.depth ? parts.depth : 8), (uint8_t)parts.color_type};
    ip_png_put_number(ihdr, (uint32_t)parts.width);
    ip_png_put_number(ihdr + 4, (uint32_t)parts.height);
    uint8_t *end = put_chunk(mempcpy(start, IP_PNG_SIGNATURE, IP_PNG_SIGNATURE_BYTES), "IHDR", ihdr, sizeof ihdr);
    if (parts.palette.size)
        end = put_chunk(end, "PLTE", parts.palette.data, parts.palette.size);
    if (parts.alphas.size)
        end = put_chunk(end, "tRNS", parts.alphas.data, parts.alphas.size);
    for (size_t done = 0; done < stream.size; done += parts.chunk_bytes)
        end = put_chunk(end, "IDAT", stream.data + done, ip_min_size(parts.chunk_bytes, stream.size - done));
    end = put_chunk(end, "IEND", NULL, 0);
    size_t size = (size_t)(end - start);
    return (ip_bytes){ip_arena_copy(arena, start, size), size};
}

// Without a distance it is a literal.
typedef struct token {
    int length, distance;
} token;

typedef struct code {
    uint8_t lengths[SYMBOLS + 2];
    int bits[SYMBOLS + 2];
} code;

typedef struct deflater {
    test_random *random;
    uint8_t *plain, *packed;
    int pitch, size, done;
    size_t bits;
} deflater;

static int any_magnitude(test_random *random, int most) {
    return random_between(random, 1, ip_min(most, 1 << random_between(random, 0, 17)));
}

static void put_bits(deflater *self, int value, int count) {
    for (int i = 0; i < count; i++, self->bits++) {
        if (self->bits % 8 == 0)
            self->packed[self->bits / 8] = 0;
        self->packed[self->bits / 8] |= (uint8_t)((value >> i & 1) << self->bits % 8);
    }
}

static void put_symbol(deflater *self, const code *table, int symbol) {
    for (int i = table->lengths[symbol] - 1; i >= 0; i--)
        put_bits(self, table->bits[symbol] >> i, 1);
}

static void assign_bits(code *table) {
    for (int length = 1, next = 0; length <= 15; length++, next *= 2)
        for (size_t symbol = 0; symbol < sizeof table->lengths; symbol++)
            if (table->lengths[symbol] == length)
                table->bits[symbol] = next++;
}

// Turns lengths that are 1 for the symbols in use into a random complete code, by splitting leaves.
static void randomise_code(test_random *random, code *table, int symbols, int longest) {
    uint8_t depths[SYMBOLS] = {1};
    int leaves = 0;
    for (int symbol = 0; symbol < symbols; symbol++) {
        if (!table->lengths[symbol] || leaves++ == 0)
            continue;
        int split = random_between(random, 0, leaves - 2);
        while (depths[split] == longest)
            split = (split + 1) % (leaves - 1);
        depths[leaves - 1] = leaves == 2 ? 1 : ++depths[split];
    }
    for (int symbol = 0; symbol < symbols; symbol++)
        if (table->lengths[symbol])
            table->lengths[symbol] = depths[--leaves];
    assign_bits(table);
}

// The symbol for a length or a distance, counted from the first of its kind.
typedef struct ranged {
    int index, extra, extra_bits;
} ranged;

static ranged ranged_of(int value, int group) {
    int extra_bits = 0;
    while (value >> extra_bits >= 2 * group)
        extra_bits++;
    return (ranged){extra_bits * group + (value >> extra_bits), value % (1 << extra_bits), extra_bits};
}

static ranged length_of(token match) {
    return match.length == 258 ? (ranged){28, 0, 0} : ranged_of(match.length - 3, 4);
}

// Appends its bytes. A match ends where it would copy something that is no filter type to a row's start.
static token draw_token(deflater *self, int match_percent, int literal_values) {
    uint8_t *next = self->plain + self->done;
    token match = {0, 0};
    if (self->done && random_between(self->random, 0, 99) < match_percent) {
        match.distance = any_magnitude(self->random, ip_min(self->done, WINDOW));
        match.distance = random_between(self->random, 0, 30) ? match.distance : ip_min(self->done, WINDOW);
        int most = ip_min(ip_min(2 + (1 << random_between(self->random, 0, 9)), 258), self->size - self->done);
        for (most -= random_between(self->random, 0, 1) * random_between(self->random, 0, most / 2);
             match.length < most; match.length++) {
            next[match.length] = next[match.length - match.distance];
            if ((self->done + match.length) % self->pitch == 0 && next[match.length] >= IP_PNG_FILTERS)
                break;
        }
    }
    if (match.length < 3) {
        match = (token){1, 0};
        *next =
            (uint8_t)random_between(self->random, 0, (self->done % self->pitch ? literal_values : IP_PNG_FILTERS) - 1);
    }
    self->done += match.length;
    return match;
}

static void put_dynamic_header(deflater *self, const code *symbols, const code *distances) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    int symbol_count = SYMBOLS, distance_count = DISTANCES;
    while (!symbols->lengths[symbol_count - 1])
        symbol_count--;
    while (distance_count > 1 && !distances->lengths[distance_count - 1])
        distance_count--;
    uint8_t lengths[SYMBOLS + DISTANCES];
    memcpy(mempcpy(lengths, symbols->lengths, (size_t)symbol_count), distances->lengths, (size_t)distance_count);

    code table = {0};
    memset(table.lengths, 1, LENGTH_SYMBOLS);
    randomise_code(self->random, &table, LENGTH_SYMBOLS, 7);
    put_bits(self, (symbol_count - 257) | (distance_count - 1) << 5 | (LENGTH_SYMBOLS - 4) << 10, 14);
    for (int i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(self, table.lengths[order[i]], 3);
    for (int at = 0, count = symbol_count + distance_count, run = 0; at < count; at += run) {
        for (run = 1; at + run < count && run < 138 && lengths[at + run] == lengths[at];)
            run++;
        bool may_repeat = at > 0 && lengths[at - 1] == lengths[at] && (lengths[at] || run % 2);
        if (run >= 3 && may_repeat) {
            run = ip_min(run, 6);
            put_symbol(self, &table, 16);
            put_bits(self, run - 3, 2);
        } else if (run >= 3 && !lengths[at]) {
            put_symbol(self, &table, run < 11 ? 17 : 18);
            put_bits(self, run - (run < 11 ? 3 : 11), run < 11 ? 3 : 7);
        } else {
            run = 1;
            put_symbol(self, &table, lengths[at]);
        }
    }
}

static void make_fixed_codes(code *symbols, code *distances) {
    memset(symbols->lengths, 8, sizeof symbols->lengths);
    memset(symbols->lengths + 144, 9, 112);
    memset(symbols->lengths + 256, 7, 24);
    memset(distances->lengths, 5, DISTANCES);
    assign_bits(symbols);
    assign_bits(distances);
}

static void put_coded_block(deflater *self, bool fixed, const uint8_t *plain, const token *tokens, int count) {
    code symbols = {.lengths[0] = 1, .lengths[END_OF_BLOCK] = 1}, distances = {0};
    for (int i = 0, at = 0; i < count; at += tokens[i++].length) {
        symbols.lengths[tokens[i].distance ? END_OF_BLOCK + 1 + length_of(tokens[i]).index : plain[at]] = 1;
        if (tokens[i].distance)
            distances.lengths[ranged_of(tokens[i].distance - 1, 2).index] = 1;
    }
    if (fixed) {
        make_fixed_codes(&symbols, &distances);
    } else {
        randomise_code(self->random, &symbols, SYMBOLS, 15);
        randomise_code(self->random, &distances, DISTANCES, 15);
        put_dynamic_header(self, &symbols, &distances);
    }
    for (int i = 0; i < count; plain += tokens[i++].length) {
        if (!tokens[i].distance) {
            put_symbol(self, &symbols, *plain);
            continue;
        }
        ranged length = length_of(tokens[i]), distance = ranged_of(tokens[i].distance - 1, 2);
        put_symbol(self, &symbols, END_OF_BLOCK + 1 + length.index);
        put_bits(self, length.extra, length.extra_bits);
        put_symbol(self, &distances, distance.index);
        put_bits(self, distance.extra, distance.extra_bits);
    }
    put_symbol(self, &symbols, END_OF_BLOCK);
}

static void put_stored_block(deflater *self, const uint8_t *plain, int size) {
    put_bits(self, 0, (int)(-self->bits % 8));
    put_bits(self, size, 16);
    put_bits(self, ~size, 16);
    memcpy(self->packed + self->bits / 8, plain, (size_t)size);
    self->bits += 8 * (size_t)size;
}

// True after the last.
static bool put_block(deflater *self, token *tokens) {
    static const int match_percents[] = {0, 2, 10, 50, 100};
    int first = self->done, wanted = any_magnitude(self->random, self->size + 1) - 1, count = 0;
    int match_percent = match_percents[random_between(self->random, 0, IP_COUNT_OF(match_percents) - 1)];
    int literal_values = 1 << random_between(self->random, 0, 8);
    while (count < wanted && self->done < self->size)
        tokens[count++] = draw_token(self, match_percent, literal_values);
    bool last = self->done == self->size && random_between(self->random, 0, 1);
    int type = ip_min(random_between(self->random, self->done - first > UINT16_MAX, 5), 2);
    put_bits(self, last | type << 1, 3);
    if (type == 0)
        put_stored_block(self, self->plain + first, self->done - first);
    else
        put_coded_block(self, type == 1, self->plain + first, tokens, count);
    return last;
}

ip_bytes random_zlib_stream(test_random *random, int row_bytes, int rows, ip_arena *arena) {
    size_t size = (size_t)(row_bytes + 1) * (size_t)rows, room = 2 * size + 64 * (size_t)HEADER_ROOM;
    deflater self = {random, ip_arena_take(arena, size), ip_arena_take(arena, room), row_bytes + 1, (int)size, 0, 0};
    token *tokens = ip_arena_take(arena, size * sizeof *tokens);
    put_bits(&self, 0x0178, 16);
    // No token takes more than two bytes for each of its own, so only the headers can overflow the room.
    while (!put_block(&self, tokens))
        if (self.bits / 8 + 2 * (size - (size_t)self.done) + 2 * (size_t)HEADER_ROOM > room)
            return random_zlib_stream(random, row_bytes, rows, arena);
    size_t end = ip_divide_up(self.bits, 8);
    ip_png_put_number(self.packed + end, libdeflate_adler32(1, self.plain, size));
    return (ip_bytes){self.packed, end + 4};
}

png_parts random_png_parts(test_random *random, int bytes, ip_arena *arena) {
    int channels = random_between(random, 1, IP_MAX_CHANNELS), pixels = ip_max(bytes / channels, 1);
    png_parts parts = {.width = any_magnitude(random, pixels), .color_type = ip_png_color_type(channels)};
    parts.height = random_between(random, 1, pixels / parts.width);
    parts.zlib_stream = random_zlib_stream(random, parts.width * channels, parts.height, arena);
    parts.chunk_bytes = ip_divide_up(parts.zlib_stream.size, (size_t)any_magnitude(random, 40));
    return parts;
}

// That of the last pixel, as tRNS states it.
static ip_bytes present_color(png_parts parts, ip_arena *arena) {
    ip_image image;
    if (!reference_png_decode(png_of_parts(parts, arena), arena, &image))
        abort();
    size_t channels = (size_t)image.shape.channels;
    const uint8_t *pixel = ip_row(&image, parts.height - 1) + (size_t)(parts.width - 1) * channels;
    uint8_t *key = ip_arena_take_zeroed(arena, 2 * channels);
    for (size_t i = 0; i < channels; i++)
        key[2 * i + 1] = (uint8_t)(pixel[i] >> (8 - parts.depth));
    return (ip_bytes){key, 2 * channels};
}

png_parts colored_png_parts(test_random *random, int kind, int width, int height, ip_arena *arena) {
    static const int color_types[] = {IP_PNG_PALETTE, IP_PNG_GRAY, IP_PNG_RGB};
    png_parts parts = {width, height, color_types[kind / 8], .chunk_bytes = 8192, .depth = 8 >> kind / 2 % 4};
    bool transparent = kind % 2 == 0;
    int bits = parts.color_type == IP_PNG_RGB ? 24 : parts.depth;
    parts.zlib_stream = random_zlib_stream(random, (width * bits + 7) / 8, height, arena);
    if (parts.color_type == IP_PNG_PALETTE) {
        // Some palettes are shorter than the indices reach, and some longer.
        int levels = 1 << bits, colors = random_between(random, 1, ip_min(2 * levels, 256));
        const uint8_t *noise = random_image(random, 1024, 1, 1, CONTENT_NOISE, arena).pixels;
        parts.palette = (ip_bytes){noise, 3 * (size_t)colors};
        if (transparent)
            parts.alphas = (ip_bytes){noise + 768, (size_t)random_between(random, 1, ip_min(colors, levels))};
    } else if (transparent) {
        parts.alphas = present_color(parts, arena);
    }
    return parts;
}

png_parts damaged_png_parts(test_random *random, png_parts parts, ip_arena *arena) {
    int size = (int)parts.zlib_stream.size, kind = random_between(random, 0, 9);
    uint8_t *stream = ip_arena_take_zeroed(arena, (size_t)size + 1);
    parts.zlib_stream.data = memcpy(stream, parts.zlib_stream.data, (size_t)size);
    int reach = any_magnitude(random, size);
    if (kind == 0)
        parts.zlib_stream.size -= (size_t)ip_min(reach, size - 1);
    else if (kind == 1)
        parts.zlib_stream.size++;
    else if (kind == 2)
        parts.height += parts.height > 1 && random_between(random, 0, 1) ? -1 : 1;
    else if (kind == 3)
        memcpy(stream, (const uint8_t[]){0x08, 0x1D}, 2); // a window of 256 bytes
    else
        stream[kind == 4 ? size - reach : reach - 1] ^= (uint8_t)(1 << random_between(random, 0, 7));
    return parts;
}
