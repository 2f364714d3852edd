// The CPU's table of a pass's weights. The planner leaves room for it behind the constants, and the first CPU call
// fills it, so a plan that only a GPU runs never pays for it.
#pragma once

#include "resize/resize.h"

#include <pthread.h>
#include <stdatomic.h>

enum { IP_GROUP_TAPS = 4 };

// The two forms of weights: four as digits, or two that are each 256 * high + low.
typedef struct ip_weight_group {
    int8_t digits[IP_WEIGHT_DIGITS][IP_GROUP_TAPS];
} ip_weight_group;

typedef struct ip_weight_pair {
    int16_t high[2], low[2];
} ip_weight_pair;

// The source pixels that make one target pixel. Its weights follow it, with zeros around them to fill whole groups.
typedef struct ip_taps {
    int first, count;
    int lead; // zeros before the first weight; along a row they reach back to a multiple of IP_GROUP_TAPS
} ip_taps;

// An ip_taps for each target follows, `pitch` bytes apart.
typedef struct ip_tap_table {
    pthread_mutex_t lock; // the threads that share an image come together
    atomic_int form;      // the taps in each group or pair; 0 while it is empty
    size_t pitch;
} ip_tap_table;

static inline size_t ip_tap_pitch(int most_taps) {
    size_t groups = ip_divide_up((size_t)most_taps + IP_GROUP_TAPS - 1, IP_GROUP_TAPS);
    return sizeof(ip_taps) + groups * (IP_GROUP_TAPS / 2) * sizeof(ip_weight_pair);
}

static inline ip_tap_table *ip_table_room(const ip_resize_pass *pass) {
    return (ip_tap_table *)((const uint8_t *)pass + pass->cpu_table_offset);
}

static inline const ip_taps *ip_taps_at(const ip_tap_table *table, int target) {
    return (const ip_taps *)((const uint8_t *)(table + 1) + (size_t)target * table->pitch);
}

// Filled, in the form of this instruction set.
typedef const ip_tap_table *ip_table_getter(const ip_resize_pass *pass, bool along_rows);
IP_DECLARE_VARIANTS(ip_table_getter, ip_tap_table_of);
