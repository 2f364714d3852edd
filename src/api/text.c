#include "imgpipe.h"

#include "core/notes.h"
#include "core/suggest.h"
#include "core/text.h"

#include <string.h>

bool imgpipe_note_is_loss(uint32_t note) {
    return ip_note_is_loss((ip_note)note);
}

char *imgpipe_printable(const char *text) {
    ip_text printable = {0};
    ip_text_add(&printable, "");
    ip_text_add_printable(&printable, text);
    if (printable.failed)
        ip_text_free(&printable);
    return printable.data;
}

const char *imgpipe_suggest(const char *word, const char *const *names) {
    ip_suggestion suggestion = {.word = word, .length = strlen(word)};
    for (; *names; names++)
        ip_suggest(&suggestion, *names);
    return suggestion.nearest;
}
