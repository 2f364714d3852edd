// What an output carries of its input's metadata.
#include "codec/codec.h"
#include "codec/metadata/color.h"
#include "codec/metadata/exif.h"

// A property is an attribute, tiff:Orientation="6", or an element, <tiff:Orientation>6</tiff:Orientation>.
static void set_xmp_digit(uint8_t *xmp, size_t size, ip_bytes name, int digit) {
    uint8_t *end = xmp + size;
    for (uint8_t *at = xmp; (at = memmem(at, (size_t)(end - at), name.data, name.size));) {
        at += name.size;
        while (at < end && ip_bytes_contain(IP_LITERAL("=\"'> \t\r\n"), (ip_bytes){at, 1}))
            at++;
        if (at < end && *at >= '1' && *at <= '8')
            *at = (uint8_t)('0' + digit);
    }
}

bool ip_metadata_for_output(const ip_metadata *input, ip_metadata_policy policy, bool turned_upright, ip_shape shape,
                            ip_arena *arena, ip_metadata *output, ip_error *error) {
    enum { FIRST_SIDEWAYS_ORIENTATION = 5 };
    *output = (ip_metadata){.orientation = turned_upright ? 1 : ip_max(input->orientation, 1)};
    if (policy != IP_METADATA_NONE) {
        bool swaps_axes = turned_upright && input->orientation >= FIRST_SIDEWAYS_ORIENTATION;
        output->dpi_x = swaps_axes ? input->dpi_y : input->dpi_x;
        output->dpi_y = swaps_axes ? input->dpi_x : input->dpi_y;
        if (ip_profile_channels(input->icc) == ip_color_channels(shape.channels))
            output->icc = input->icc;
    }
    if (policy == IP_METADATA_ALL && input->xmp.size) {
        uint8_t *xmp = ip_arena_copy(arena, input->xmp.data, input->xmp.size);
        if (!xmp)
            return ip_fail_memory(error);
        set_xmp_digit(xmp, input->xmp.size, IP_LITERAL("tiff:Orientation"), output->orientation);
        // The video stays behind.
        set_xmp_digit(xmp, input->xmp.size, IP_LITERAL(":MotionPhoto"), 0);
        set_xmp_digit(xmp, input->xmp.size, IP_LITERAL(":MicroVideo"), 0);
        output->xmp = (ip_bytes){xmp, input->xmp.size};
    }
    if (policy == IP_METADATA_ALL) {
        output->remarks = input->remarks;
        output->remarks_format = input->remarks_format;
    }
    ip_bytes exif = policy == IP_METADATA_ALL ? input->exif : (ip_bytes){0};
    return ip_exif_for_output(exif, output->orientation, shape, arena, &output->exif, error);
}
