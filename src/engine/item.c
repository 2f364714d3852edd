#include "engine/item.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// Below this, a second read costs more than reading the whole in vain.
enum { LARGE_ITEM = 8 << 20 };

bool ip_item_read(const ip_item *item, uint8_t *room, ip_bytes *bytes, ip_error *error) {
    size_t size = item->descriptor < 0 ? item->size : 0;
    if (size)
        memcpy(room, item->memory, size);
    while (size < item->size) {
        ssize_t got = pread(item->descriptor, room + size, item->size - size, (off_t)(item->offset + size));
        if (got == 0)
            break;
        if (got < 0 && errno != EINTR)
            return ip_fail(error, IP_ERROR_INPUT, "cannot read: %s", strerror(errno));
        size += got > 0 ? (size_t)got : 0;
    }
    *bytes = (ip_bytes){room, size};
    return true;
}

bool ip_item_could_be_image(const ip_item *item, ip_format named_format, ip_error *error) {
    if (item->size < LARGE_ITEM)
        return true;
    uint8_t room[IP_TELLING_BYTES + IP_READ_SLACK] = {0};
    ip_item start = *item;
    start.size = IP_TELLING_BYTES;
    ip_bytes bytes;
    return ip_item_read(&start, room, &bytes, error) && ip_could_be_image(bytes, named_format, error);
}
