#include "codec/metadata/public/screen.h"

ip_bytes ip_screen_keep(ip_screen *screen, ip_text *written) {
    ip_bytes kept = {0};
    if (written->length && !written->failed)
        kept = (ip_bytes){ip_arena_copy(screen->arena, written->data, written->length), written->length};
    bool failed = written->failed || (kept.size && !kept.data);
    screen->out_of_memory |= failed;
    ip_text_free(written);
    return failed ? (ip_bytes){0} : kept;
}

static bool is_upper(uint8_t byte) {
    return byte >= 'A' && byte <= 'Z';
}

static bool is_lower(uint8_t byte) {
    return byte >= 'a' && byte <= 'z';
}

static bool is_letter(uint8_t byte) {
    return is_upper(byte) || is_lower(byte);
}

static bool is_digit(uint8_t byte) {
    return byte >= '0' && byte <= '9';
}

// `LRFTargetLon` and `lrf_target_lon` have the same three words.
static bool is_between_words(ip_bytes name, size_t at) {
    if (at == 0 || at == name.size || !is_letter(name.data[at - 1]) || !is_letter(name.data[at]))
        return true;
    return is_upper(name.data[at]) &&
           (is_lower(name.data[at - 1]) || (at + 1 < name.size && is_lower(name.data[at + 1])));
}

// `words` each end in a space. A word may be broken in the name, as `maker_note` is.
static bool has_any(ip_bytes name, const char *words, bool whole) {
    for (size_t start = 0; start < name.size; start++) {
        if (!is_letter(name.data[start]) || (whole && !is_between_words(name, start)))
            continue;
        for (const char *word = words; *word; word = strchr(word, ' ') + 1) {
            size_t at = start;
            for (; at < name.size && *word != ' ' && (name.data[at] == '_' || (name.data[at] | 0x20) == *word); at++)
                word += name.data[at] != '_';
            if (*word == ' ' && (!whole || is_between_words(name, at)))
                return true;
        }
    }
    return false;
}

bool ip_is_private_name(ip_bytes name) {
    // "Longtitude" is how DJI's drones spell it.
    static const char ANYWHERE[] = "gps latitude longitude longtitude altitude location geotag geohash country "
                                   "province worldregion serial makernote imageuniqueid ";
    static const char WHOLE[] = "geo gnss lat lon lng coordinates city state locality place address sn imei ";
    // Where the creator or the licensor can be reached belongs to the credit.
    static const char CREDIT[] = "ciadr licensor email ";
    return (has_any(name, ANYWHERE, false) || has_any(name, WHOLE, true)) && !has_any(name, CREDIT, true);
}

bool ip_is_encoded_data(ip_bytes text) {
    enum { LONGEST_DIGEST = 64 }; // which is also the shortest usual line of base64
    size_t run = 0, longest_run = 0, digits = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_in_alphabet = is_letter(byte) || is_digit(byte) || (byte && strchr("+/=-_", byte));
        if (!is_in_alphabet && byte > ' ')
            return false;
        run = is_in_alphabet ? run + 1 : 0;
        longest_run = ip_max_size(longest_run, run);
        digits += is_in_alphabet;
    }
    return longest_run >= LONGEST_DIGEST && digits > LONGEST_DIGEST;
}

// The last two words in front of `end`.
static bool ends_in_private_name(ip_bytes text, size_t end) {
    uint8_t room[48];
    size_t start = sizeof room;
    int words = 0;
    for (size_t at = end; at > 0 && end - at < 2 * sizeof room && start > 0; at--) {
        uint8_t byte = text.data[at - 1];
        bool is_in_word = is_letter(byte) || is_digit(byte) || byte == '_';
        if (byte == 0)
            continue;
        if (!is_in_word && !strchr(" -.#\"'\\", byte))
            break;
        words += is_in_word && (start == sizeof room || room[start] == ' ');
        if (words > 2)
            break;
        room[--start] = is_in_word ? byte : ' ';
    }
    return ip_is_private_name((ip_bytes){room + start, sizeof room - start});
}

bool ip_has_private_field(ip_bytes comment) {
    for (size_t at = 0; at < comment.size; at++) {
        uint8_t byte = comment.data[at];
        if ((byte == ':' || byte == '=' || byte == '>') && ends_in_private_name(comment, at))
            return true;
    }
    return false;
}

bool ip_screen_comment(ip_screen *screen, ip_bytes comment) {
    enum { ESCAPE = 0x1b }; // which switches between Japanese character sets
    while (comment.size && comment.data[comment.size - 1] == 0)
        comment.size--;
    bool is_text = true;
    for (size_t i = 0; i < comment.size; i++) {
        uint8_t byte = comment.data[i];
        is_text &= byte >= ' ' || (byte >= '\t' && byte <= '\r') || byte == ESCAPE;
    }
    bool passes = is_text && !ip_is_encoded_data(comment) && !ip_has_private_field(comment);
    screen->left_out |= !passes;
    return passes;
}
