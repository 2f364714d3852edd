// Errors travel with their message. A function that can fail returns false (or NULL) and fills an ip_error.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

typedef enum ip_error_kind {
    IP_ERROR_NONE,
    IP_ERROR_USAGE,     // wrong options or pipeline text; nothing was written
    IP_ERROR_INPUT,     // this one image cannot be processed
    IP_ERROR_MEMORY,    // an allocation failed
    IP_ERROR_OUTPUT,    // writing failed; the job stops
    IP_ERROR_DEVICE,    // the GPU is missing or lost; the job stops
    IP_ERROR_CANCELLED, // the caller stopped the job
    IP_ERROR_DROPPED,   // no failure: the pipeline leaves this image out, and the message is the reason
} ip_error_kind;

enum { IP_MESSAGE_SIZE = 1024 };

typedef struct ip_error {
    ip_error_kind kind;
    char message[IP_MESSAGE_SIZE];
} ip_error;

void ip_set_error(ip_error *error, ip_error_kind kind, const char *format, ...) IP_PRINTF(3, 4);

// Puts context in front of the message already there.
void ip_prefix_error(ip_error *error, const char *format, ...) IP_PRINTF(2, 3);

// Macros, so that the compiler and the analyser see that `return ip_fail(...)` returns false.
#define ip_fail(error, kind, ...) (ip_set_error(error, kind, __VA_ARGS__), false)
#define ip_fail_memory(error) ip_fail(error, IP_ERROR_MEMORY, "out of memory")

IP_END_C
