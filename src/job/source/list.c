#include "job/source/list.h"

#include "job/source/stream.h"
#include "os/files.h"

#define LONGEST_LIST (1ULL << 32)

// PowerShell and Notepad write UTF-16, which starts with its byte-order mark.
static void convert_utf16(ip_text *list) {
    const uint8_t *bytes = (const uint8_t *)list->data;
    int high = bytes[0] == 0xFE ? 0 : 1;
    if (bytes[high] != 0xFE || bytes[1 - high] != 0xFF)
        return;
    ip_text converted = {0};
    ip_text_add(&converted, "");
    for (size_t at = 0; at + 1 < list->length; at += 2) {
        uint32_t unit = (uint32_t)bytes[at + high] << 8 | bytes[at + 1 - high];
        uint32_t next = (uint32_t)bytes[at + 2 + high] << 8 | bytes[at + 3 - high];
        if (unit >> 10 == 0x36 && next >> 10 == 0x37) {
            unit = 0x10000 + ((unit & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        ip_text_add_utf8(&converted, unit);
    }
    ip_text_free(list);
    *list = converted;
}

// Lists that were joined with `cat` have a byte-order mark on later lines too.
static void end_lines_with_nul(ip_text *list) {
    char separator = memchr(list->data, '\n', list->length) ? '\n' : '\r';
    for (char *line = list->data, *end; line < list->data + list->length; line = end + 1) {
        end = strchrnul(line, separator);
        *end = '\0';
        if (ip_starts_with(line, "\xEF\xBB\xBF")) {
            memset(line, 0, 3);
            line += 3;
        }
        for (char *last = end; last > line && last[-1] == '\r'; last--)
            last[-1] = '\0';
        if (line[strspn(line, " \t")] == '\0')
            memset(line, 0, (size_t)(end - line));
    }
}

bool ip_read_list(const ip_job_options *options, ip_text *paths, ip_error *error) {
    if (!ip_read_stream(options, (ip_stream){options->files_from, LONGEST_LIST}, IP_ERROR_USAGE, paths, error))
        return false;
    if (options->null_separated)
        return true;
    convert_utf16(paths);
    if (paths->failed)
        return ip_fail_memory(error);
    if (memchr(paths->data, '\0', paths->length))
        return ip_fail(error, IP_ERROR_USAGE,
                       "the list %s holds NUL bytes; add -0 if they separate its names, or save it as UTF-8 text",
                       ip_shown(options->files_from).text);
    end_lines_with_nul(paths);
    return true;
}
