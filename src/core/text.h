// A growing string. A zeroed ip_text is empty. A failed allocation sticks in `failed`, so callers check once at the
// end.
#pragma once

#include "core/portable.h"

#include <string.h>

IP_BEGIN_C

typedef struct ip_text {
    char *data; // NUL-terminated once anything was added
    size_t length, capacity;
    bool failed;
} ip_text;

void ip_text_add_bytes(ip_text *text, const void *bytes, size_t length);
void ip_text_add(ip_text *text, const char *string);
void ip_text_add_unsigned(ip_text *text, uint64_t value);
void ip_text_add_utf8(ip_text *text, uint32_t code_point);
void ip_text_format(ip_text *text, const char *format, ...) IP_PRINTF(2, 3);

// The shortest decimal that reads back as `value`, with a point whatever the locale.
void ip_text_add_double(ip_text *text, double value);

// A quoted JSON string. A byte that is not valid UTF-8 becomes \udcXX.
void ip_text_add_json(ip_text *text, const char *string);

// Safe for a terminal: control characters, direction overrides and invalid UTF-8 become \n, \xNN and so on.
void ip_text_add_printable(ip_text *text, const char *string);

// Never NULL.
const char *ip_text_string(const ip_text *text);
void ip_text_clear(ip_text *text);
void ip_text_free(ip_text *text);

static inline bool ip_starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

IP_END_C
