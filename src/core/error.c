#include "core/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void ip_set_error(ip_error *error, ip_error_kind kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    error->kind = kind;
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
}

void ip_prefix_error(ip_error *error, const char *format, ...) {
    char prefix[IP_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(prefix, sizeof prefix, format, arguments);
    va_end(arguments);

    size_t prefix_length = strlen(prefix);
    size_t kept = ip_min_size(strlen(error->message), sizeof error->message - 1 - prefix_length);
    memmove(error->message + prefix_length, error->message, kept);
    memcpy(error->message, prefix, prefix_length);
    error->message[prefix_length + kept] = '\0';
}
