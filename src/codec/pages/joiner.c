#include "codec/pages/joiner.h"

#include <stdlib.h>

bool ip_format_joins_pages(ip_format format) {
    return ip_codec_of(format)->joining;
}

ip_joiner *ip_joiner_open(ip_format format, int loops, bool is_whole, ip_error *error) {
    ip_joiner *joiner = malloc(sizeof *joiner);
    if (joiner) {
        *joiner = (ip_joiner){ip_codec_of(format)->joining, loops, is_whole};
        joiner->state = ip_arena_take_zeroed(&joiner->arena, joiner->format->state_size);
        if (joiner->state)
            return joiner;
    }
    ip_joiner_close(joiner);
    (void)ip_fail_memory(error);
    return NULL;
}

void ip_joiner_close(ip_joiner *joiner) {
    if (!joiner)
        return;
    ip_arena_free(&joiner->arena);
    ip_text_free(&joiner->made);
    free(joiner);
}

bool ip_join_page(ip_joiner *joiner, const ip_encoded *page, int delay, ip_encoded *appended, ip_error *error) {
    *appended = (ip_encoded){0};
    ip_text_clear(&joiner->made);
    if (!joiner->format->add(joiner, page, delay, appended, error))
        return false;
    joiner->count++;
    joiner->size += ip_encoded_size(appended);
    return !joiner->made.failed || ip_fail_memory(error);
}

bool ip_join_finish(ip_joiner *joiner, ip_bytes *appended, ip_bytes *start, ip_error *error) {
    ip_text_clear(&joiner->made);
    if (!joiner->format->finish(joiner, start, error))
        return false;
    *appended = ip_joiner_made(joiner);
    return !joiner->made.failed || ip_fail_memory(error);
}
