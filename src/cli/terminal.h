// Words for the person at the terminal.
#pragma once

#include <imgpipe.h>

#include <stdio.h>

#define PRINTF_LIKE(index) __attribute__((format(printf, index, (index) + 1)))

// Gives its argument back, or ends the process when that is NULL. For the command's own small allocations.
void *allocated(void *memory) __attribute__((returns_nonnull));

// Free the result.
char *format_text(const char *format, ...) PRINTF_LIKE(1);

// One line, escaped as a whole, so that any file name may be part of it.
void print_line(FILE *stream, const char *format, ...) PRINTF_LIKE(2);
#define complain(...) print_line(stderr, "imgpipe: " __VA_ARGS__)

// Prints the context's message, and returns the exit status for that failure.
int report_failure(const imgpipe_context *context, imgpipe_status status);

// 0 when it is no terminal.
int terminal_columns(int descriptor);

// Prints `label`, then `text` from the column `indent`, wrapped to the width of standard output.
void print_wrapped(const char *label, int indent, const char *text);

// Returned by value, so that `count_of(n).text` can stand in a list of arguments.
typedef struct phrase {
    char text[48];
} phrase;

phrase number_of(uint64_t count);                  // 12,345
phrase count_of(uint64_t count, const char *noun); // 1 image, 2 images
phrase size_of(double bytes);                      // 1.5 GB
phrase duration_of(double seconds);                // 12 ms, 3.4 s, 5 min 06 s
phrase rate_of(double per_second);                 // 0.5, 1,200
