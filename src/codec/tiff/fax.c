#include "codec/tiff/fax.h"

#include "codec/bytes.h"

// Every code stands below a leading 1, which gives its length.
enum { PASS = 0x11, HORIZONTAL = 0x9, END_OF_LINE = 0x1001 };
enum { REACH = 3, RUN_STEP = 64, LONGEST_STEPS = 40, END_MARKS = 4 };

static const uint16_t VERTICAL[2 * REACH + 1] = {0x82, 0x42, 0xa, 0x3, 0xb, 0x43, 0x83};

// T.4's codes for runs of white, and of black: 0 to 63 pixels, and then 1 to 40 times 64.
static const uint16_t RUNS[2][RUN_STEP + LONGEST_STEPS] = {
    {0x0135, 0x0047, 0x0017, 0x0018, 0x001b, 0x001c, 0x001e, 0x001f, 0x0033, 0x0034, 0x0027, 0x0028, 0x0048,
     0x0043, 0x0074, 0x0075, 0x006a, 0x006b, 0x00a7, 0x008c, 0x0088, 0x0097, 0x0083, 0x0084, 0x00a8, 0x00ab,
     0x0093, 0x00a4, 0x0098, 0x0102, 0x0103, 0x011a, 0x011b, 0x0112, 0x0113, 0x0114, 0x0115, 0x0116, 0x0117,
     0x0128, 0x0129, 0x012a, 0x012b, 0x012c, 0x012d, 0x0104, 0x0105, 0x010a, 0x010b, 0x0152, 0x0153, 0x0154,
     0x0155, 0x0124, 0x0125, 0x0158, 0x0159, 0x015a, 0x015b, 0x014a, 0x014b, 0x0132, 0x0133, 0x0134, 0x003b,
     0x0032, 0x0057, 0x00b7, 0x0136, 0x0137, 0x0164, 0x0165, 0x0168, 0x0167, 0x02cc, 0x02cd, 0x02d2, 0x02d3,
     0x02d4, 0x02d5, 0x02d6, 0x02d7, 0x02d8, 0x02d9, 0x02da, 0x02db, 0x0298, 0x0299, 0x029a, 0x0058, 0x029b,
     0x0808, 0x080c, 0x080d, 0x1012, 0x1013, 0x1014, 0x1015, 0x1016, 0x1017, 0x101c, 0x101d, 0x101e, 0x101f},
    {0x0437, 0x000a, 0x0007, 0x0006, 0x000b, 0x0013, 0x0012, 0x0023, 0x0045, 0x0044, 0x0084, 0x0085, 0x0087,
     0x0104, 0x0107, 0x0218, 0x0417, 0x0418, 0x0408, 0x0867, 0x0868, 0x086c, 0x0837, 0x0828, 0x0817, 0x0818,
     0x10ca, 0x10cb, 0x10cc, 0x10cd, 0x1068, 0x1069, 0x106a, 0x106b, 0x10d2, 0x10d3, 0x10d4, 0x10d5, 0x10d6,
     0x10d7, 0x106c, 0x106d, 0x10da, 0x10db, 0x1054, 0x1055, 0x1056, 0x1057, 0x1064, 0x1065, 0x1052, 0x1053,
     0x1024, 0x1037, 0x1038, 0x1027, 0x1028, 0x1058, 0x1059, 0x102b, 0x102c, 0x105a, 0x1066, 0x1067, 0x040f,
     0x10c8, 0x10c9, 0x105b, 0x1033, 0x1034, 0x1035, 0x206c, 0x206d, 0x204a, 0x204b, 0x204c, 0x204d, 0x2072,
     0x2073, 0x2074, 0x2075, 0x2076, 0x2077, 0x2052, 0x2053, 0x2054, 0x2055, 0x205a, 0x205b, 0x2064, 0x2065,
     0x0808, 0x080c, 0x080d, 0x1012, 0x1013, 0x1014, 0x1015, 0x1016, 0x1017, 0x101c, 0x101d, 0x101e, 0x101f}};

typedef struct bit_writer {
    uint8_t *at;
    uint64_t held;
    int count; // of bits held, under 32 between codes
} bit_writer;

static inline void put(bit_writer *self, uint32_t code) {
    int length = 31 - __builtin_clz(code);
    self->held = self->held << length | (code ^ 1U << length);
    self->count += length;
    if (self->count >= 32) {
        self->count -= 32;
        self->at = ip_put_be32(self->at, (uint32_t)(self->held >> self->count));
    }
}

static inline void put_run(bit_writer *self, int color, int length) {
    while (length >= RUN_STEP) {
        int steps = ip_min(length / RUN_STEP, LONGEST_STEPS);
        put(self, RUNS[color][RUN_STEP - 1 + steps]);
        length -= steps * RUN_STEP;
    }
    put(self, RUNS[color][length]);
}

// Lists where the colour changes, so even entries start black. `bits` holds whole words, in which 1 is white.
static void find_changes(const uint8_t *bits, int width, int *changes) {
    const uint64_t highest = 1ULL << 63;
    uint64_t before = 1;
    for (int x = 0; x < width; x += 64, bits += 8) {
        uint64_t word;
        memcpy(&word, bits, sizeof word);
        word = __builtin_bswap64(word);
        uint64_t edges = word ^ (word >> 1 | before << 63);
        if (width - x < 64)
            edges &= ~(UINT64_MAX >> (width - x));
        while (edges) {
            int offset = __builtin_clzll(edges);
            *changes++ = x + offset;
            edges ^= highest >> offset;
        }
        before = word;
    }
    for (int i = 0; i < END_MARKS; i++)
        changes[i] = width;
}

// In the standard's terms, `done` is a0, `own[next]` is a1, and `above[match]` is b1.
static void code_row(bit_writer *self, const int *own, const int *above, int width) {
    for (int done = -1, next = 0, match = 0; done < width;) {
        while (above[match] <= done)
            match += 2;
        int shift = own[next] - above[match];
        if (above[match + 1] < own[next]) {
            put(self, PASS);
            done = above[match + 1];
        } else if (shift >= -REACH && shift <= REACH) {
            put(self, VERTICAL[REACH + shift]);
            done = own[next++];
            match += match ? -1 : 1;
        } else {
            put(self, HORIZONTAL);
            put_run(self, next % 2, own[next] - ip_max(done, 0));
            put_run(self, 1 - next % 2, own[next + 1] - own[next]);
            done = own[next + 1];
            next += 2;
        }
    }
}

bool ip_code_group_4(const ip_image *image, const ip_form *form, ip_arena *arena, ip_bytes *coded, ip_error *error) {
    enum { WORST_BITS = 9, ROW_ROOM = 8 }; // a vertical code for each pixel, and a pass for every two
    int width = image->shape.width;
    size_t row_room = (size_t)width * WORST_BITS / 8 + ROW_ROOM, list_size = (size_t)width + END_MARKS;
    uint8_t *start = ip_arena_take(arena, row_room * (size_t)image->shape.height + ROW_ROOM);
    uint8_t *bits = ip_arena_take_zeroed(arena, ip_round_up(ip_form_row_bytes(form, width), 8));
    int *lists = ip_arena_take(arena, 2 * list_size * sizeof *lists);
    if (!start || !bits || !lists)
        return ip_fail_memory(error);
    int *rows[2] = {lists, lists + list_size};
    for (int i = 0; i < END_MARKS; i++) // a white row stands above the first
        rows[1][i] = width;
    bit_writer writer = {start};
    for (int y = 0; y < image->shape.height; y++) {
        ip_form_store_row(form, image, y, bits);
        find_changes(bits, width, rows[y % 2]);
        code_row(&writer, rows[y % 2], rows[1 - y % 2], width);
    }
    put(&writer, END_OF_LINE);
    put(&writer, END_OF_LINE);
    ip_put_be32(writer.at, (uint32_t)(writer.held << (32 - writer.count)));
    *coded = (ip_bytes){start, (size_t)(writer.at - start) + ip_divide_up((size_t)writer.count, 8)};
    return true;
}
