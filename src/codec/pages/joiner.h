// What a format's joining works on, behind the functions of join.h.
#pragma once

#include "codec/formats.h"
#include "codec/pages/join.h"
#include "core/text.h"

struct ip_joiner {
    const struct ip_joining *format;
    int loops;
    bool is_whole;
    int count;     // of pages so far
    uint64_t size; // of the file so far
    void *state;   // the format's own, zeroed at first
    ip_arena arena;
    ip_text made; // bytes for the caller; emptied before each call
};

// These may leave a failure of `made` to the caller.
typedef struct ip_joining {
    size_t state_size;
    bool (*add)(ip_joiner *joiner, const ip_encoded *page, int delay, ip_encoded *appended, ip_error *error);
    bool (*finish)(ip_joiner *joiner, ip_bytes *start, ip_error *error); // what it makes is appended
} ip_joining;

static inline ip_bytes ip_joiner_made(const ip_joiner *joiner) {
    return (ip_bytes){(const uint8_t *)joiner->made.data, joiner->made.length};
}
