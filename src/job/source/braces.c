#include "job/source/braces.h"

#include "os/files.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_NAMES = 1000000, MOST_GROUPS = 20, MOST_DIGITS = 9 };

typedef struct group {
    const char *open, *close;
    long first, step, count; // `step` is 0 for a list
    int width;
} group;

static bool read_range(group *found) {
    const char *first = found->open + 1;
    size_t first_digits = strspn(first, "0123456789");
    if (first_digits == 0 || first_digits > MOST_DIGITS || !ip_starts_with(first + first_digits, ".."))
        return false;
    const char *last = first + first_digits + 2;
    size_t last_digits = strspn(last, "0123456789");
    if (last_digits == 0 || last_digits > MOST_DIGITS || last + last_digits != found->close)
        return false;
    found->first = strtol(first, NULL, 10);
    long span = strtol(last, NULL, 10) - found->first;
    found->step = span < 0 ? -1 : 1;
    found->count = labs(span) + 1;
    bool padded = (*first == '0' && first_digits > 1) || (*last == '0' && last_digits > 1);
    found->width = padded ? (int)ip_max_size(first_digits, last_digits) : 0;
    return true;
}

static bool find_group(const char *text, group *found) {
    for (; (text = strchr(text, '{')); text++) {
        *found = (group){text, text + 1 + strcspn(text + 1, "{}"), .count = 1};
        for (const char *at = text; at < found->close; at++)
            found->count += *at == ',';
        if (*found->close == '}' && (found->count > 1 || read_range(found)))
            return true;
    }
    return false;
}

static void add_choice(const group *choices, long number, ip_text *name) {
    if (choices->step) {
        ip_text_format(name, "%0*ld", choices->width, choices->first + number * choices->step);
        return;
    }
    const char *word = choices->open + 1;
    for (; number > 0; number--)
        word += strcspn(word, ",") + 1;
    ip_text_add_bytes(name, word, strcspn(word, ",}"));
}

bool ip_expand_braces(const char *pattern, ip_text *names, ip_error *error) {
    group groups[MOST_GROUPS + 1];
    int count = 0;
    long total = 1;
    for (const char *rest = pattern; find_group(rest, &groups[count]); rest = groups[count++].close) {
        total *= groups[count].count;
        if (total > MOST_NAMES || count == MOST_GROUPS || strlen(pattern) >= PATH_MAX)
            return ip_fail(error, IP_ERROR_USAGE, "the pattern %s is too large; it may stand for %d names",
                           ip_shown(pattern).text, MOST_NAMES);
    }
    for (long number = 0; number < total; number++) {
        const char *rest = pattern;
        long period = total;
        for (int i = 0; i < count; rest = groups[i++].close + 1) {
            period /= groups[i].count;
            ip_text_add_bytes(names, rest, (size_t)(groups[i].open - rest));
            add_choice(&groups[i], number / period % groups[i].count, names);
        }
        ip_text_add_bytes(names, rest, strlen(rest) + 1);
    }
    return !names->failed || ip_fail_memory(error);
}
