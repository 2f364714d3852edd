// Lines that are held back to be written together, where a lost one only means that work is done again.
#pragma once

#include "core/clock.h"
#include "core/text.h"

enum { IP_FLUSH_BYTES = 64 << 10 };

// Zeroed, there are none.
typedef struct ip_held_lines {
    ip_text text;
    double flushed_at;
} ip_held_lines;

static inline bool ip_lines_are_due(const ip_held_lines *lines) {
    const double LONGEST_SECONDS = 0.05;
    return lines->text.length >= IP_FLUSH_BYTES || ip_now() - lines->flushed_at >= LONGEST_SECONDS;
}
