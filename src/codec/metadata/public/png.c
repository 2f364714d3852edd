// A PNG's texts and unknown chunks. ImageMagick repeats all of EXIF and XMP as texts, and keeps IPTC in one.
#include "codec/metadata/public/screen.h"
#include "codec/png/metadata.h"

static void add_chunk(ip_text *output, ip_png_chunk chunk) {
    ip_text_add_bytes(output, chunk.content.data - IP_PNG_CHUNK_HEAD, chunk.content.size + IP_PNG_CHUNK_OVERHEAD);
}

static void add_raw_profile(ip_text *output, const char *name, ip_bytes block) {
    enum { BYTES_A_LINE = 36 };
    static const uint8_t ROOM[IP_PNG_CHUNK_HEAD];
    size_t start = output->length;
    ip_text_add_bytes(output, ROOM, IP_PNG_CHUNK_HEAD);
    ip_text_format(output, IP_PNG_RAW_PROFILE "%s", name);
    ip_text_add_bytes(output, ROOM, 1);
    ip_text_format(output, "\n%s\n%8zu", name, block.size);
    for (size_t i = 0; i < block.size; i++)
        ip_text_format(output, "%s%02x", i % BYTES_A_LINE ? "" : "\n", block.data[i]);
    ip_text_add(output, "\n");
    ip_text_add_bytes(output, ROOM, IP_PNG_CHUNK_OVERHEAD - IP_PNG_CHUNK_HEAD);
    if (!output->failed)
        ip_png_seal_chunk((uint8_t *)output->data + start, "tEXt", output->length - start - IP_PNG_CHUNK_OVERHEAD);
}

// What an author writes for the public stays as it is, as it does in EXIF and XMP.
static bool is_credit_or_caption(ip_png_chunk chunk) {
    static const char *const KEYWORDS[] = {"Title", "Author", "Description", "Copyright", "Disclaimer"};
    for (size_t i = 0; i < IP_COUNT_OF(KEYWORDS); i++)
        if (ip_png_has_keyword(chunk, KEYWORDS[i]))
            return true;
    return false;
}

static void screen_text(ip_screen *screen, ip_png_chunk chunk, ip_png_findings *found, ip_text *output) {
    ip_bytes keyword = {chunk.content.data, ip_bytes_find(chunk.content, 0, IP_LITERAL("\0"))}, text = {0};
    ip_error error;
    if (ip_is_private_name(keyword))
        return;
    found->header->metadata.uncarried = NULL;
    if (!ip_png_unpack_text(chunk, found, &text, &error) || found->header->metadata.uncarried) {
        screen->unreadable = "a text that cannot be read";
        return;
    }
    bool is_iptc = ip_png_has_keyword(chunk, IP_PNG_RAW_PROFILE "iptc");
    if (is_iptc || ip_png_has_keyword(chunk, IP_PNG_RAW_PROFILE "8bim")) {
        // Either name is used for either content.
        text = ip_bytes_match(text, 0, IP_LITERAL("8BIM")) ? ip_screen_photoshop(screen, text)
                                                           : ip_screen_iptc(screen, text);
        if (text.size)
            add_raw_profile(output, is_iptc ? "iptc" : "8bim", text);
    } else if (ip_bytes_match(keyword, 0, IP_LITERAL(IP_PNG_RAW_PROFILE))) {
        screen->left_out = true;
    } else if (is_credit_or_caption(chunk) || ip_screen_comment(screen, text)) {
        add_chunk(output, chunk);
    }
}

// The chunks that are no remarks stay for ip_png_remarks_for_output, which takes only those whose meaning it knows.
void ip_screen_png_remarks(ip_screen *screen, ip_metadata *metadata) {
    ip_png_findings found = {&(ip_header){0}, screen->arena};
    ip_text output = {0};
    size_t offset = 0;
    for (ip_png_chunk chunk; ip_png_next_chunk(metadata->remarks, &offset, &chunk);) {
        if (ip_png_chunk_is(chunk, "IDAT") || (ip_png_is_remark(chunk) && !ip_png_checksum_holds(chunk)))
            continue;
        size_t size_before = output.length;
        if (ip_png_role_of(chunk) != IP_PNG_REMARKS || ip_png_chunk_is(chunk, "tIME")) {
            add_chunk(&output, chunk);
            continue;
        }
        if (ip_png_is_text(chunk))
            screen_text(screen, chunk, &found, &output);
        else if (ip_png_chunk_is(chunk, "pCAL"))
            add_chunk(&output, chunk);
        else
            screen->left_out = true;
        metadata->has_remarks |= output.length > size_before;
    }
    metadata->remarks = ip_screen_keep(screen, &output);
}
