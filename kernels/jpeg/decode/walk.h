// Walking a stream from block to block without decoding the AC coefficients. A walk may start from a wrong guess, so it
// takes any bits: an invalid code just ends the block.
#pragma once

#include "jpeg/decode/bits.h"

// A block's phase is its place in the cycle of code pairs: its place in the MCU, or always 0 when all components have
// the same codes, since nothing in the stream could then put a wrong guess right.
typedef struct ip_walk_state {
    uint32_t position; // where a block starts
    uint32_t phase;
} ip_walk_state;

// Four bits for each place in an MCU.
typedef struct ip_mcu_order {
    uint32_t tables;     // the index of the DC table, which the AC table follows
    uint32_t components; // the index of the component
    uint32_t phases;     // a plain count
} ip_mcu_order;

typedef struct ip_walker {
    const uint32_t *words;
    const uint32_t *leaps; // IP_LOOKUP_SIZE entries for each table
    const ip_code_table *tables;
    ip_mcu_order order;
} ip_walker;

IP_SHARED ip_mcu_order ip_mcu_order_of(const ip_jpeg_frame *frame) {
    ip_mcu_order order = {0, 0, frame->code_pair_count == 1 ? 1 : frame->blocks_per_mcu};
    for (int block = 0; block < (int)frame->blocks_per_mcu; block++) {
        int component = ip_jpeg_component_at(frame, block);
        order.tables |= (uint32_t)(frame->components[component].code_pair * IP_JPEG_CODE_CLASSES) << (4 * block);
        order.components |= (uint32_t)component << (4 * block);
    }
    return order;
}

IP_SHARED uint32_t ip_nibble(uint32_t nibbles, uint32_t index) {
    return nibbles >> (4 * index) & 15;
}

IP_SHARED uint32_t ip_next_in_cycle(uint32_t place, uint32_t places) {
    return place + 1 == places ? 0 : place + 1;
}

IP_SHARED uint32_t ip_find_leap(const ip_walker *walker, uint32_t table, uint32_t window) {
    uint32_t entry = walker->leaps[table * IP_LOOKUP_SIZE + ip_lookup_index(window)];
    return entry ? entry : ip_long_code_step(&walker->tables[table], window) * 0x10001U;
}

// A block can also end by reaching its last coefficient. A leap that might pass that point gives way to a single step.
IP_SHARED uint32_t ip_choose_step(uint32_t entry, uint32_t passed) {
    return passed + ip_step_advance(entry >> 16) % IP_END_OF_BLOCK < IP_JPEG_BLOCK_AREA ? entry >> 16 : entry & 0xFFFF;
}

// Moves to the first block that starts at `end` or later, and returns the number of blocks passed. It is one loop, not
// a loop of blocks, so that the threads of a warp need not wait for each other's blocks to end.
IP_SHARED uint32_t ip_walk(const ip_walker *walker, ip_walk_state *state, uint32_t end) {
    if (state->position >= end)
        return 0;
    ip_bit_reader reader = ip_bits_at(walker->words, state->position);
    uint32_t phase = state->phase, table = ip_nibble(walker->order.tables, phase), passed = 0, blocks = 0;
    bool ends_block;
    do {
        uint32_t step = ip_choose_step(ip_find_leap(walker, table, ip_bits_window(&reader)), passed);
        ip_bits_skip(&reader, ip_step_length(step));
        passed += ip_step_advance(step);
        ends_block = passed >= IP_JPEG_BLOCK_AREA;
        table |= IP_JPEG_AC;
        if (ends_block) {
            phase = ip_next_in_cycle(phase, walker->order.phases);
            table = ip_nibble(walker->order.tables, phase);
            passed = 0;
            blocks++;
        }
    } while (!ends_block || reader.position < end);
    state->position = reader.position;
    state->phase = phase;
    return blocks;
}

// The sums of the three components' DC differences share 64 bits, so that one prefix sum serves them all. A field holds
// any valid sum. The first that is not valid is still held, and gets the file rejected.
enum { IP_DC_FIELD_BITS = 21 };

// The low 16 bits are the component's sum.
IP_SHARED uint32_t ip_dc_field(uint64_t sums, uint32_t component) {
    uint64_t stop_borrows = (1ULL << (IP_DC_FIELD_BITS - 1)) + (1ULL << (2 * IP_DC_FIELD_BITS - 1));
    return (uint32_t)((sums + stop_borrows) >> (IP_DC_FIELD_BITS * component));
}

typedef struct __attribute__((aligned(8))) ip_block_mark {
    uint32_t position;
    uint16_t dc;        // the sum of the differences since the walk began
    uint16_t dc_length; // in bits
} ip_block_mark;

typedef struct ip_marking {
    uint32_t position, block;
    uint64_t dc_sums;
    bool invalid;
} ip_marking;

// Walks from a true state to position `end` or block `end_block`, whichever comes first, and marks each block.
IP_SHARED void ip_mark_blocks(const ip_walker *walker, uint32_t blocks_per_mcu, ip_marking *marking, uint32_t end,
                              uint32_t end_block, ip_block_mark *marks) {
    if (marking->position >= end || marking->block >= end_block)
        return;
    ip_bit_reader reader = ip_bits_at(walker->words, marking->position);
    uint32_t place = marking->block % blocks_per_mcu, table = ip_nibble(walker->order.tables, place), passed = 0;
    do {
        uint32_t window = ip_bits_window(&reader), entry = ip_find_leap(walker, table, window);
        if (passed == 0) {
            uint32_t dc_step = entry & 0xFFFF, component = ip_nibble(walker->order.components, place);
            marking->dc_sums += (uint64_t)(int64_t)ip_step_value(dc_step, window) << (IP_DC_FIELD_BITS * component);
            marking->invalid |= ip_step_advance(dc_step) == IP_INVALID_CODE;
            ip_block_mark mark = {reader.position, (uint16_t)ip_dc_field(marking->dc_sums, component),
                                  (uint16_t)ip_step_length(dc_step)};
            marks[marking->block++] = mark;
        }
        uint32_t step = ip_choose_step(entry, passed);
        ip_bits_skip(&reader, ip_step_length(step));
        passed += ip_step_advance(step);
        table |= IP_JPEG_AC;
        if (passed >= IP_JPEG_BLOCK_AREA) {
            place = ip_next_in_cycle(place, blocks_per_mcu);
            table = ip_nibble(walker->order.tables, place);
            passed = 0;
        }
    } while (passed != 0 || (reader.position < end && marking->block < end_block));
    marking->position = reader.position;
}
