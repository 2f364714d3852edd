// An animated WebP's frames.
#ifdef IP_WITH_WEBP
#include "codec/pages/list.h"
#include "codec/webp/chunks.h"

#include <webp/decode.h>

enum { FRAME_FIELDS = 16, SETTINGS_SIZE = 6 };

static bool add_frame(ip_pages *pages, ip_bytes content, ip_error *error) {
    enum { IS_CLEARED = 1, REPLACES = 2, LOSSLESS_FORMAT = 2 };
    ip_frame frame = {.coded = ip_bytes_from(content, ip_min_size(FRAME_FIELDS, content.size))};
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(frame.coded.data, frame.coded.size, &features) != VP8_STATUS_OK) {
        (void)ip_fail_damaged(error, "WebP", "this frame has no valid header");
        return ip_blame_page(pages->count + 1, error);
    }
    frame.area = (ip_rect){2 * (int)ip_get_le24(content.data), 2 * (int)ip_get_le24(content.data + 3), features.width,
                           features.height};
    frame.delay = (int)ip_get_le24(content.data + 12);
    frame.disposal = content.data[15] & IS_CLEARED ? IP_FRAME_IS_CLEARED : IP_FRAME_STAYS;
    frame.blends = !(content.data[15] & REPLACES) && pages->count > 0;
    frame.has_alpha = features.has_alpha;
    pages->is_lossy |= features.format != LOSSLESS_FORMAT;
    return ip_pages_add(pages, (ip_page){.frame = frame}, error);
}

bool ip_webp_list_frames(ip_pages *pages, ip_error *error) {
    ip_bytes rest = pages->file;
    size_t stated = ip_max_size(IP_WEBP_CHUNK_HEAD + (size_t)ip_get_le32(rest.data + 4), IP_RIFF_HEADER_SIZE);
    rest = ip_bytes_from((ip_bytes){rest.data, ip_min_size(stated, rest.size)}, IP_RIFF_HEADER_SIZE);
    for (ip_webp_chunk found; ip_webp_next_chunk(&rest, &found);) {
        if (strcmp(found.name, "ANIM") == 0 && found.content.size >= SETTINGS_SIZE)
            pages->loops = (int)ip_get_le16(found.content.data + 4);
        else if (strcmp(found.name, "ANMF") == 0 && !add_frame(pages, found.content, error))
            return false;
    }
    if (!ip_bytes_match(rest, 0, IP_LITERAL("ANMF")))
        return true;
    (void)ip_fail_truncated(error, "WebP", "inside this frame");
    return ip_blame_page(pages->count + 1, error);
}
#endif
