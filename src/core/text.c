#include "core/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool make_room(ip_text *text, size_t extra) {
    if (text->failed)
        return false;
    size_t needed = text->length + extra + 1;
    if (needed <= text->capacity)
        return true;
    size_t capacity = ip_max_size(2 * needed, 128);
    char *data = realloc(text->data, capacity);
    text->failed = !data;
    if (data) {
        text->data = data;
        text->capacity = capacity;
    }
    return !text->failed;
}

void ip_text_add_bytes(ip_text *text, const void *bytes, size_t length) {
    if (!make_room(text, length))
        return;
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void ip_text_add(ip_text *text, const char *string) {
    ip_text_add_bytes(text, string, strlen(string));
}

void ip_text_add_unsigned(ip_text *text, uint64_t value) {
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    ip_text_add_bytes(text, digits + first, sizeof digits - first);
}

void ip_text_format(ip_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !make_room(text, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

void ip_text_add_double(ip_text *text, double value) {
    char digits[40];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    char *comma = strchr(digits, ',');
    if (comma)
        *comma = '.';
    ip_text_add(text, digits);
}

void ip_text_add_utf8(ip_text *text, uint32_t code_point) {
    int followers = code_point < 0x80 ? 0 : code_point < 0x800 ? 1 : code_point < 0x10000 ? 2 : 3;
    uint8_t bytes[4] = {(uint8_t)((followers ? 0xFF80U >> followers : 0) | code_point >> 6 * followers)};
    for (int i = 1; i <= followers; i++)
        bytes[i] = (uint8_t)(0x80 | (code_point >> 6 * (followers - i) & 0x3F));
    ip_text_add_bytes(text, bytes, (size_t)followers + 1);
}

// The length of the UTF-8 sequence at `bytes`, or 0 when it is not a valid one.
static int decode_utf8(const unsigned char *bytes, uint32_t *code_point) {
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    *code_point = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return 0;
    int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t value = bytes[0] & (0x7FU >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3FU);
    }
    *code_point = value;
    bool surrogate = value >= 0xD800 && value <= 0xDFFF;
    return value < smallest[length] || value > 0x10FFFF || surrogate ? 0 : length;
}

// Characters that move a terminal's cursor, break a line or reorder what it shows.
static bool is_control(uint32_t code_point) {
    return code_point < 0x20 || (code_point >= 0x7F && code_point < 0xA0) ||
           (code_point >= 0x2028 && code_point <= 0x202E) || (code_point >= 0x2066 && code_point <= 0x2069);
}

static void add_escaped(ip_text *text, const char *string, bool json) {
    for (const unsigned char *at = (const unsigned char *)string; *at;) {
        uint32_t code_point;
        int length = decode_utf8(at, &code_point);
        if (length == 0)
            ip_text_format(text, json ? "\\udc%02x" : "\\x%02x", *at);
        else if (code_point == '\n' || code_point == '\t' || code_point == '\r')
            ip_text_add(text, code_point == '\n' ? "\\n" : code_point == '\t' ? "\\t" : "\\r");
        else if (is_control(code_point))
            ip_text_format(text, json || code_point > 0x7F ? "\\u%04x" : "\\x%02x", code_point);
        else if (json && (code_point == '"' || code_point == '\\'))
            ip_text_format(text, "\\%c", *at);
        else
            ip_text_add_bytes(text, at, (size_t)length);
        at += ip_max(length, 1);
    }
}

void ip_text_add_json(ip_text *text, const char *string) {
    ip_text_add(text, "\"");
    add_escaped(text, string, true);
    ip_text_add(text, "\"");
}

void ip_text_add_printable(ip_text *text, const char *string) {
    add_escaped(text, string, false);
}

const char *ip_text_string(const ip_text *text) {
    return text->data ? text->data : "";
}

void ip_text_clear(ip_text *text) {
    text->length = 0;
    if (text->data)
        text->data[0] = '\0';
}

void ip_text_free(ip_text *text) {
    free(text->data);
    *text = (ip_text){0};
}
