#include "cli/terminal.h"

#include "cli/exit_status.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { USUAL_COLUMNS = 80, WIDEST_PROSE = 110 };

void *allocated(void *memory) {
    if (memory)
        return memory;
    fputs("imgpipe: out of memory\n", stderr);
    _exit(EXIT_STOPPED);
}

static char *format_list(const char *format, va_list arguments) {
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *format_text(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = format_list(format, arguments);
    va_end(arguments);
    return text;
}

void print_line(FILE *stream, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *raw = format_list(format, arguments);
    va_end(arguments);
    char *printable = allocated(imgpipe_printable(raw));
    fprintf(stream, "%s\n", printable);
    imgpipe_free(printable);
    free(raw);
}

int report_failure(const imgpipe_context *context, imgpipe_status status) {
    fprintf(stderr, "imgpipe: %s\n", imgpipe_message(context));
    if (status == IMGPIPE_ERROR_CANCELLED)
        return EXIT_INTERRUPTED;
    return status == IMGPIPE_ERROR_USAGE ? EXIT_USAGE : EXIT_STOPPED;
}

int terminal_columns(int descriptor) {
    struct winsize size;
    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0)
        return 0;
    return size.ws_col ? size.ws_col : USUAL_COLUMNS;
}

void print_wrapped(const char *label, int indent, const char *text) {
    int width = terminal_columns(STDOUT_FILENO);
    width = width == 0 || width > WIDEST_PROSE ? WIDEST_PROSE : width;
    int column = printf("%s", label);
    if (column > 0 && column + 2 > indent) {
        putchar('\n');
        column = 0;
    }
    for (bool first = true; *(text += strspn(text, " \n")); first = false) {
        int length = (int)strcspn(text, " \n");
        if (!first && column + 1 + length >= width) {
            putchar('\n');
            column = 0;
        }
        int gap = column < indent ? indent - column : column > 0;
        column += printf("%*s%.*s", gap, "", length, text);
        text += length;
    }
    putchar('\n');
}

static phrase PRINTF_LIKE(1) phrase_of(const char *format, ...) {
    phrase result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

phrase number_of(uint64_t count) {
    if (count < 1000)
        return phrase_of("%d", (int)count);
    return phrase_of("%s,%03d", number_of(count / 1000).text, (int)(count % 1000));
}

phrase count_of(uint64_t count, const char *noun) {
    return phrase_of("%s %s%s", number_of(count).text, noun, count == 1 ? "" : "s");
}

phrase size_of(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 5; unit++)
        bytes /= 1000;
    return phrase_of("%.*f %s", unit > 0 && bytes < 9.95, bytes, units[unit]);
}

phrase duration_of(double seconds) {
    long whole = (long)(seconds + 0.5);
    if (seconds < 0.9995)
        return phrase_of("%.*f ms", seconds < 0.00995, seconds * 1000);
    if (whole < 60)
        return phrase_of("%.*f s", seconds < 9.95, seconds);
    if (whole < 3600)
        return phrase_of("%ld min %02ld s", whole / 60, whole % 60);
    return phrase_of("%ld h %02ld min", whole / 3600, whole / 60 % 60);
}

phrase rate_of(double per_second) {
    return per_second < 9.95 ? phrase_of("%.1f", per_second) : number_of((uint64_t)(per_second + 0.5));
}
