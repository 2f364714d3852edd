// The inflater's input, and everything in a zlib stream but the coded data.
#include "codec/png/decode/inflate.h"

#include "codec/png/chunks.h"

#include <libdeflate.h>

enum { HELD_BYTES = 8 };

// Copies image data until the buffer is full or the chunks end. NULL for a wrong CRC.
static uint8_t *gather(ip_inflater *self, uint8_t *end) {
    for (size_t room; (room = (size_t)(self->input + IP_INFLATE_INPUT - end)) > 0;) {
        if (!self->unread.size) {
            size_t taken = 0;
            ip_png_chunk chunk;
            if (!ip_png_next_chunk(self->chunks, &taken, &chunk))
                break;
            self->chunks = (ip_bytes){self->chunks.data + taken, self->chunks.size - taken};
            self->unread = chunk.content;
            self->chunk_crc = libdeflate_crc32(0, chunk.type, 4);
        }
        size_t size = ip_min_size(room, self->unread.size);
        memcpy(end, self->unread.data, size);
        self->chunk_crc = libdeflate_crc32(self->chunk_crc, end, size);
        end += size;
        self->unread = (ip_bytes){self->unread.data + size, self->unread.size - size};
        if (!self->unread.size && self->chunk_crc != ip_png_number(self->unread.data))
            return NULL;
    }
    return end;
}

static bool all_gathered(const ip_inflater *self) {
    return !self->unread.size && !self->chunks.size;
}

// Moves the reader back before the input's limit. It keeps the bytes that the reader holds, which align_to_byte
// returns to. Zeros follow the last data, and a reader that has gone far into them has failed.
static bool feed(ip_inflater *self) {
    if (self->reader.next < self->input_limit)
        return true;
    if (all_gathered(self))
        return false;
    size_t kept = (size_t)(self->input_end - self->reader.next) + HELD_BYTES;
    memmove(self->input, self->reader.next - HELD_BYTES, kept);
    self->reader.next = self->input + HELD_BYTES;
    uint8_t *end = gather(self, self->input + kept);
    if (!end)
        return false;
    self->input_end = end;
    self->input_limit = all_gathered(self) ? end + HELD_BYTES : end - IP_INFLATE_LOOKAHEAD;
    if (all_gathered(self))
        memset(end, 0, HELD_BYTES + IP_INFLATE_LOOKAHEAD);
    return true;
}

static uint32_t take_bits(ip_bit_reader *reader, uint32_t count) {
    ip_refill_bits(reader);
    uint32_t value = (uint32_t)reader->bits & ((1U << count) - 1);
    ip_consume_bits(reader, count);
    return value;
}

static void align_to_byte(ip_bit_reader *reader) {
    *reader = (ip_bit_reader){reader->next - (reader->count & IP_ENTRY_CONSUMED) / 8, 0, 0};
}

void ip_inflate_start(ip_inflater *self, ip_bytes chunks, ip_isa isa) {
    self->last_block = self->fixed_tables = false;
    self->isa = isa;
    self->chunks = chunks;
    self->unread = (ip_bytes){NULL, 0};
    memset(self->input, 0, HELD_BYTES);
    self->input_end = self->input_limit = self->input + HELD_BYTES;
    self->reader = (ip_bit_reader){self->input_end, 0, 0};
    self->state = IP_INFLATE_FAILED;
    if (!feed(self))
        return;
    uint32_t method = take_bits(&self->reader, 8), flags = take_bits(&self->reader, 8);
    self->window = ip_inflate_window(method, flags);
    if (self->window)
        self->state = IP_INFLATE_BETWEEN_BLOCKS;
}

static bool build_tables(ip_inflater *self, const uint8_t *lengths, int symbols, int distances) {
    return ip_inflate_build_table(IP_ALPHABET_SYMBOLS, lengths, symbols, &self->symbol_code, self->symbol_table) &&
           ip_inflate_build_table(IP_ALPHABET_DISTANCES, lengths + symbols, distances, &self->distance_code,
                                  self->distance_table);
}

static bool use_fixed_code(ip_inflater *self) {
    if (self->fixed_tables)
        return true;
    uint8_t lengths[IP_INFLATE_SYMBOLS + IP_INFLATE_DISTANCES];
    for (int symbol = 0; symbol < (int)sizeof lengths; symbol++)
        lengths[symbol] = ip_inflate_fixed_length(symbol);
    self->fixed_tables = true;
    return build_tables(self, lengths, IP_INFLATE_SYMBOLS, IP_INFLATE_DISTANCES);
}

static bool read_lengths(ip_bit_reader *reader, const uint32_t *table, uint8_t *lengths, int count) {
    for (int done = 0; done < count;) {
        ip_refill_bits(reader);
        uint32_t entry = table[reader->bits % (1 << IP_INFLATE_LENGTH_BITS)], symbol = entry >> 16;
        ip_consume_bits(reader, entry);
        if (symbol < IP_INFLATE_REPEAT) {
            lengths[done++] = (uint8_t)symbol;
            continue;
        }
        bool repeats_last = symbol == IP_INFLATE_REPEAT;
        int times = (int)(ip_inflate_least_repeat(symbol) + take_bits(reader, ip_inflate_repeat_bits(symbol)));
        if (times > count - done || (repeats_last && done == 0))
            return false;
        memset(lengths + done, repeats_last ? lengths[done - 1] : 0, (size_t)times);
        done += times;
    }
    return true;
}

static bool read_dynamic_code(ip_inflater *self) {
    ip_bit_reader *reader = &self->reader;
    int symbols = 257 + (int)take_bits(reader, 5), distances = 1 + (int)take_bits(reader, 5);
    int stated = 4 + (int)take_bits(reader, 4);
    uint8_t lengths[IP_INFLATE_MOST_SYMBOLS + IP_INFLATE_MOST_DISTANCES] = {0};
    for (int i = 0; i < stated; i++)
        lengths[ip_inflate_length_symbol(i)] = (uint8_t)take_bits(reader, 3);
    uint32_t table[1 << IP_INFLATE_LENGTH_BITS];
    self->fixed_tables = false;
    return symbols <= IP_INFLATE_MOST_SYMBOLS && distances <= IP_INFLATE_MOST_DISTANCES &&
           ip_inflate_build_table(IP_ALPHABET_LENGTHS, lengths, IP_INFLATE_LENGTH_SYMBOLS, &self->distance_code,
                                  table) &&
           read_lengths(reader, table, lengths, symbols + distances) && build_tables(self, lengths, symbols, distances);
}

static ip_inflate_state open_stored_block(ip_inflater *self) {
    align_to_byte(&self->reader);
    self->stored_left = take_bits(&self->reader, 16);
    bool confirmed = self->stored_left + take_bits(&self->reader, 16) == 0xFFFF;
    align_to_byte(&self->reader);
    return confirmed ? IP_INFLATE_STORED : IP_INFLATE_FAILED;
}

static ip_inflate_state finish(ip_inflater *self) {
    align_to_byte(&self->reader);
    self->stated_adler = ip_png_number(self->reader.next);
    return all_gathered(self) && self->reader.next + 4 == self->input_end ? IP_INFLATE_FINISHED : IP_INFLATE_FAILED;
}

static ip_inflate_state open_block(ip_inflater *self) {
    if (self->last_block)
        return finish(self);
    self->last_block = take_bits(&self->reader, 1);
    uint32_t type = take_bits(&self->reader, 2);
    if (type == IP_BLOCK_STORED)
        return open_stored_block(self);
    bool usable = type == IP_BLOCK_FIXED ? use_fixed_code(self) : type == IP_BLOCK_DYNAMIC && read_dynamic_code(self);
    return usable ? IP_INFLATE_CODED : IP_INFLATE_FAILED;
}

static uint8_t *copy_stored(ip_inflater *self, uint8_t *out, const uint8_t *goal) {
    size_t available = (size_t)(self->input_limit - self->reader.next);
    size_t size = ip_min_size(self->stored_left, ip_min_size(available, (size_t)(goal - out)));
    memcpy(out, self->reader.next, size);
    self->reader.next += size;
    self->stored_left -= size;
    if (!self->stored_left)
        self->state = IP_INFLATE_BETWEEN_BLOCKS;
    return out + size;
}

uint8_t *ip_inflate(ip_inflater *self, const uint8_t *history, uint8_t *out, const uint8_t *goal) {
    static ip_block_inflater *const inflate_block[] = IP_VARIANTS(ip_inflate_block);
    while (out < goal && self->state < IP_INFLATE_FINISHED) {
        if (!feed(self))
            self->state = IP_INFLATE_FAILED;
        else if (self->state == IP_INFLATE_BETWEEN_BLOCKS)
            self->state = open_block(self);
        else if (self->state == IP_INFLATE_STORED)
            out = copy_stored(self, out, goal);
        else
            out = inflate_block[self->isa](self, history, out, goal);
    }
    return out;
}
