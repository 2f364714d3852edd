// Walking a stream without decoding its values. A walk may start from a wrong guess, so it takes any bits: an invalid
// code just ends the block.
#pragma once

#include "jpeg/decode/bits.h"

// A block's phase is its place in the cycle of code pairs: its place in the MCU, or always 0 when all components have
// the same codes, since nothing in the stream could then put a wrong guess right.
typedef struct ip_walk_state {
    uint32_t position;
    uint32_t passed; // coefficients of the block; 0 at its start
    uint32_t phase;
} ip_walk_state;

// Four bits for each place in an MCU.
typedef struct ip_mcu_order {
    uint32_t pairs;      // the index of the pair of codes
    uint32_t components; // the index of the component
    uint32_t phases;     // a plain count
} ip_mcu_order;

IP_SHARED ip_mcu_order ip_mcu_order_of(const ip_jpeg_frame *frame) {
    ip_mcu_order order = {0, 0, frame->code_pair_count == 1 ? 1 : frame->blocks_per_mcu};
    for (int block = 0; block < (int)frame->blocks_per_mcu; block++) {
        int component = ip_jpeg_component_at(frame, block);
        order.pairs |= (uint32_t)frame->components[component].code_pair << (4 * block);
        order.components |= (uint32_t)component << (4 * block);
    }
    return order;
}

IP_SHARED uint32_t ip_nibble(uint32_t nibbles, uint32_t index) {
    return nibbles >> (4 * index) & 15;
}

typedef struct ip_walker {
    const uint32_t *words;
    const ip_leap_tables *leaps; // for each pair: a copy in faster memory
    const ip_code_pair *pairs;
    ip_mcu_order order;
} ip_walker;

// A walk goes through the stream in laps, so that a bit's place and the coefficients passed share one number, to which
// a leap is simply added. The last leap of a lap ends up to 31 bits beyond it.
enum { IP_LAP_BITS = 256, IP_LAP_WORDS = IP_LAP_BITS / 32, IP_PLACE_MASK = (1 << IP_ADVANCE_SHIFT) - 1 };

typedef struct ip_cursor {
    uint32_t progress;
    uint32_t phase_shift;       // four times the phase
    const ip_leap_tables *pair; // these follow from those
    const uint16_t *table;
} ip_cursor;

IP_SHARED const ip_leap_tables *ip_leaps_at(const ip_walker *walker, uint32_t phase_shift) {
    return walker->leaps + (walker->order.pairs >> phase_shift & 15);
}

IP_SHARED const uint16_t *ip_ac_leaps(const ip_leap_tables *pair, uint32_t progress) {
    return progress < IP_LATE_COEFFICIENT << IP_ADVANCE_SHIFT ? pair->early : pair->late;
}

IP_SHARED ip_cursor ip_cursor_at(const ip_walker *walker, ip_walk_state state) {
    uint32_t progress = state.position % IP_LAP_BITS | state.passed << IP_ADVANCE_SHIFT;
    const ip_leap_tables *pair = ip_leaps_at(walker, 4 * state.phase);
    ip_cursor cursor = {progress, 4 * state.phase, pair, state.passed ? ip_ac_leaps(pair, progress) : pair->first};
    return cursor;
}

IP_SHARED ip_walk_state ip_state_of(ip_cursor cursor, uint32_t lap_start) {
    ip_walk_state state = {lap_start + (cursor.progress & IP_PLACE_MASK), cursor.progress >> IP_ADVANCE_SHIFT,
                           cursor.phase_shift / 4};
    return state;
}

IP_SHARED bool ip_at_block_start(ip_cursor cursor) {
    return cursor.progress <= IP_PLACE_MASK;
}

// The slow way, which also knows the unlisted codes.
IP_SHARED uint32_t ip_search_leap(const ip_walker *walker, ip_cursor cursor, uint32_t window) {
    const ip_code_pair *pair = &walker->pairs[ip_nibble(walker->order.pairs, cursor.phase_shift / 4)];
    return ip_leap_of(ip_search_code(&pair->codes[ip_at_block_start(cursor) ? IP_JPEG_DC : IP_JPEG_AC], window));
}

IP_SHARED void ip_leap(const ip_walker *walker, ip_cursor *cursor, uint32_t leap) {
    cursor->progress += leap;
    cursor->table = ip_ac_leaps(cursor->pair, cursor->progress);
    if (cursor->progress >= IP_JPEG_BLOCK_AREA << IP_ADVANCE_SHIFT) {
        uint32_t next = cursor->phase_shift + 4, wrapped = next - 4 * walker->order.phases;
        cursor->progress &= IP_PLACE_MASK;
        cursor->phase_shift = wrapped < next ? wrapped : next;
        cursor->pair = ip_leaps_at(walker, cursor->phase_shift);
        cursor->table = cursor->pair->first;
    }
}

// Moves on to the next block of phase 0, or to `end`.
IP_SHARED ip_walk_state ip_finish_cycle(const ip_walker *walker, ip_walk_state state, uint32_t end) {
    while (state.position < end) {
        ip_cursor cursor = ip_cursor_at(walker, state);
        uint32_t window = ip_window_at(walker->words, state.position), leap = cursor.table[ip_lookup_index(window)];
        ip_leap(walker, &cursor, leap == IP_UNLISTED_LEAP ? ip_search_leap(walker, cursor, window) : leap);
        state = ip_state_of(cursor, state.position / IP_LAP_BITS * IP_LAP_BITS);
        if (state.passed == 0 && state.phase == 0)
            break;
    }
    return state;
}
