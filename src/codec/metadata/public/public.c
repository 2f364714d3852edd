#include "codec/metadata/public/public.h"

#include "codec/metadata/public/screen.h"

static void screen_remarks(ip_screen *screen, ip_metadata *metadata) {
    if (metadata->remarks.size == 0)
        return;
    metadata->has_remarks = false;
    switch (metadata->remarks_format) {
    case IP_FORMAT_JPEG:
        ip_screen_jpeg_remarks(screen, metadata);
        break;
    case IP_FORMAT_PNG:
        ip_screen_png_remarks(screen, metadata);
        break;
    case IP_FORMAT_TIFF:
        ip_screen_tiff_remarks(screen, metadata);
        break;
    default: // a PNM's are text, and those of other formats are unknown
        metadata->has_remarks =
            metadata->remarks_format == IP_FORMAT_PNM && ip_screen_comment(screen, metadata->remarks);
        metadata->remarks.size = metadata->has_remarks ? metadata->remarks.size : 0;
        screen->left_out |= !metadata->has_remarks;
    }
}

bool ip_make_metadata_public(ip_metadata *metadata, ip_arena *arena, uint32_t *notes, ip_error *error) {
    ip_screen screen = {arena, .left_out = metadata->trailer.size && !metadata->trailer_is_remark};
    metadata->trailer = (ip_bytes){0};
    metadata->exif = ip_screen_exif(&screen, metadata->exif);
    metadata->xmp = ip_screen_xmp(&screen, metadata->xmp);
    screen_remarks(&screen, metadata);
    *notes |= screen.left_out || screen.unreadable ? IP_NOTE_UNCHECKED_LEFT_OUT : 0;
    if (screen.unreadable)
        metadata->uncarried = screen.unreadable;
    return !screen.out_of_memory || ip_fail_memory(error);
}
