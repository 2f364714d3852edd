#include "job/sink/dedupe/row_fields.h"

#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"

// The UTF-16 unit that the text starts with, as \uXXXX, or -1.
static long unit_at(const char *text) {
    if (!ip_starts_with(text, "\\u") || strspn(text + 2, "0123456789abcdefABCDEF") < 4)
        return -1;
    return strtol((char[]){text[2], text[3], text[4], text[5], '\0'}, NULL, 16);
}

// Gives what follows the escape, or NULL.
static const char *add_escaped(const char *at, ip_text *value) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        ip_text_add_bytes(value, &meanings[letter - letters], 1);
        return at + 2;
    }
    long unit = unit_at(at), next = unit < 0 ? -1 : unit_at(at + 6);
    bool pair = unit >> 10 == 0x36 && next >> 10 == 0x37;
    if (unit >> 8 == 0xDC)
        ip_text_add_bytes(value, &(uint8_t){(uint8_t)unit}, 1);
    else if (unit > 0)
        ip_text_add_utf8(value, (uint32_t)(pair ? 0x10000 + ((unit & 0x3FF) << 10 | (next & 0x3FF)) : unit));
    return unit <= 0 ? NULL : at + (pair ? 12 : 6);
}

// `at` is its opening quote. Gives what follows the closing one, or NULL.
static const char *read_string(const char *at, ip_text *value) {
    ip_text_clear(value);
    for (at++; at; at = *at ? add_escaped(at, value) : NULL) {
        size_t plain = strcspn(at, "\"\\");
        ip_text_add_bytes(value, at, plain);
        at += plain;
        if (*at == '"')
            return value->failed ? NULL : at + 1 + strspn(at + 1, BLANKS);
    }
    return NULL;
}

bool ip_row_field(const char *line, const char *key, ip_text *value) {
    while ((line = strchr(line, '"')) && (line = read_string(line, value))) {
        if (*line != ':' || strcmp(ip_text_string(value), key) != 0)
            continue;
        line += 1 + strspn(line + 1, BLANKS);
        return *line == '"' && read_string(line, value) && value->length > 0;
    }
    return false;
}
