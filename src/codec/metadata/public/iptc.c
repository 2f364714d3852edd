// IPTC's data sets, and Photoshop's resources, among which they usually stand.
#include "codec/formats.h"
#include "codec/metadata/public/screen.h"

static bool data_set_passes(ip_screen *screen, int record, int number) {
    enum { ENVELOPE = 1, APPLICATION = 2, LAST_TEXT = 199, LAST_PREVIEW = 202, EDITORS_MARKS = 221 };
    // The place shown, the city, the place within it, the province, the country, and a caption as a bitmap.
    static const uint8_t PRIVATE[] = {26, 27, 90, 92, 95, 100, 101, 125};
    if (record == APPLICATION && number <= LAST_PREVIEW)
        return number <= LAST_TEXT && !memchr(PRIVATE, number, sizeof PRIVATE);
    bool passes = record == ENVELOPE || (record == APPLICATION && number == EDITORS_MARKS);
    screen->left_out |= !passes;
    return passes;
}

// 0 when no whole data set starts there.
static size_t data_set_size(ip_bytes rest) {
    enum { MARKER = 0x1c, HEAD_SIZE = 5, IS_EXTENDED = 0x8000 };
    if (rest.size < HEAD_SIZE || rest.data[0] != MARKER)
        return 0;
    size_t head_size = HEAD_SIZE, size = ip_get_be16(rest.data + 3);
    if (size & IS_EXTENDED) { // then it counts the bytes of the size
        head_size += size - IS_EXTENDED;
        if (head_size > ip_min_size(rest.size, HEAD_SIZE + 4))
            return 0;
        size = 0;
        for (size_t at = HEAD_SIZE; at < head_size; at++)
            size = size << 8 | rest.data[at];
    }
    return ip_bytes_hold(rest, head_size, size) ? head_size + size : 0;
}

ip_bytes ip_screen_iptc(ip_screen *screen, ip_bytes iptc) {
    ip_text output = {0};
    for (size_t size; (size = data_set_size(iptc)); iptc = ip_bytes_from(iptc, size))
        if (data_set_passes(screen, iptc.data[1], iptc.data[2]))
            ip_text_add_bytes(&output, iptc.data, size);
    if (!ip_is_padding(iptc))
        screen->unreadable = "IPTC data that cannot be read";
    return ip_screen_keep(screen, &output);
}

typedef struct resource {
    uint32_t number;
    ip_bytes head, content; // the head ends before the content's size
} resource;

static bool next_resource(ip_bytes *rest, resource *found) {
    enum { NUMBER_AT = 4, NAME_AT = 6 };
    if (rest->size <= NAME_AT || rest->data[0] < '0')
        return false;
    size_t size_at = NAME_AT + ip_round_up(1 + (size_t)rest->data[NAME_AT], 2), content_at = size_at + 4;
    if (content_at > rest->size || !ip_bytes_hold(*rest, content_at, ip_get_be32(rest->data + size_at)))
        return false;
    *found = (resource){ip_get_be16(rest->data + NUMBER_AT),
                        {rest->data, size_at},
                        {rest->data + content_at, ip_get_be32(rest->data + size_at)}};
    *rest = ip_bytes_from(*rest, ip_min_size(content_at + ip_round_up(found->content.size, 2), rest->size));
    return true;
}

enum { IPTC_RESOURCE = 1028, XMP_RESOURCE = 1060 };

static bool resource_passes(ip_screen *screen, resource found) {
    enum { FIRST_SETTING = 1000, LAST_SETTING = 1099, FIRST_PATH = 2000, LAST_PATH = 3000, PRINT_FLAGS = 10000 };
    // Two thumbnails, two copies of EXIF, the digest of IPTC's data as it was, and three printers' records.
    static const uint32_t PRIVATE[] = {1033, 1036, 1058, 1059, 1061, 1001, 1084, 1085};
    // Other programs sign their own resources otherwise.
    uint32_t number = ip_bytes_match(found.head, 0, IP_LITERAL("8BIM")) ? found.number : UINT32_MAX;
    for (size_t i = 0; i < IP_COUNT_OF(PRIVATE); i++)
        if (number == PRIVATE[i])
            return false;
    bool passes = (number >= FIRST_SETTING && number <= LAST_SETTING) ||
                  (number >= FIRST_PATH && number <= LAST_PATH) || number == PRINT_FLAGS;
    screen->left_out |= !passes && number != 0; // 0 is a thumbnail that imgpipe has blanked
    return passes;
}

ip_bytes ip_screen_photoshop(ip_screen *screen, ip_bytes resources) {
    ip_text output = {0};
    for (resource found; next_resource(&resources, &found);) {
        if (!resource_passes(screen, found))
            continue;
        ip_bytes content = found.number == IPTC_RESOURCE  ? ip_screen_iptc(screen, found.content)
                           : found.number == XMP_RESOURCE ? ip_screen_xmp(screen, found.content)
                                                          : found.content;
        if (content.size == 0)
            continue;
        uint8_t size[4];
        ip_put_be32(size, (uint32_t)content.size);
        ip_text_add_bytes(&output, found.head.data, found.head.size);
        ip_text_add_bytes(&output, size, sizeof size);
        ip_text_add_bytes(&output, content.data, content.size);
        ip_text_add_bytes(&output, "", content.size % 2);
    }
    if (!ip_is_padding(resources))
        screen->unreadable = "Photoshop's resources, which cannot be read";
    return ip_screen_keep(screen, &output);
}
