// The sums of the three components' DC differences share 64 bits, so that one prefix sum serves them all. A field holds
// any valid sum. The first that is not valid is still held, and gets the file rejected.
#pragma once

#include "core/portable.h"

enum { IP_DC_FIELD_BITS = 21 };

IP_SHARED uint64_t ip_dc_term(int32_t difference, uint32_t component) {
    return (uint64_t)(int64_t)difference << (IP_DC_FIELD_BITS * component);
}

// The low 16 bits are the component's sum.
IP_SHARED uint32_t ip_dc_field(uint64_t sums, uint32_t component) {
    uint64_t stop_borrows = (1ULL << (IP_DC_FIELD_BITS - 1)) + (1ULL << (2 * IP_DC_FIELD_BITS - 1));
    return (uint32_t)((sums + stop_borrows) >> (IP_DC_FIELD_BITS * component));
}
