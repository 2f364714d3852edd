// EXIF and a TIFF's own tags. Only those pass whose meaning a standard gives.
#include "codec/formats.h"
#include "codec/metadata/directory_copy.h"
#include "codec/metadata/public/screen.h"
#include "codec/metadata/tiff_tags.h"

typedef enum tag_kind { UNKNOWN, PRIVATE, PLAIN, USER_COMMENT, WIDE_COMMENT, IPTC, XMP, PHOTOSHOP } tag_kind;

enum { TAG_COPYRIGHT = 33432 };

// The first match wins. Writers put tags into the wrong directory, so one table serves for all.
static const struct {
    uint16_t first, last;
    tag_kind kind;
} KNOWN[] = {
    {IP_TAG_GPS_DIRECTORY, IP_TAG_GPS_DIRECTORY, PRIVATE},
    {33550, 33550, PRIVATE}, // GeoTIFF's scale,
    {33918, 33922, PRIVATE}, // tie points,
    {34264, 34264, PRIVATE}, // matrix
    {34735, 34737, PRIVATE}, // and keys
    {50844, 50844, PRIVATE}, // a satellite's camera model
    {42016, 42016, PRIVATE}, // the picture's number, which cameras make of their own
    {42033, 42033, PRIVATE}, // the serial numbers of the body
    {42037, 42037, PRIVATE}, // and the lens,
    {50735, 50735, PRIVATE}, // as DNG has it,
    {65001, 65001, PRIVATE}, // and as Camera Raw has
    {IP_TAG_MAKER_NOTE, IP_TAG_MAKER_NOTE, PRIVATE},
    {41995, 41995, PRIVATE}, // a maker's settings,
    {50341, 50341, PRIVATE}, // its hints for printers,
    {50740, 50740, PRIVATE}, // its notes in DNG
    {50898, 50899, PRIVATE}, // and Panasonic's
    {59932, 59933, PRIVATE}, // Windows' padding, which holds what stood there before
    {273, 273, PRIVATE},     // where a preview's strips,
    {279, 279, PRIVATE},
    {324, 330, PRIVATE}, // tiles
    {513, 521, PRIVATE}, // or JPEG stand
    {IP_TAG_XMP, IP_TAG_XMP, XMP},
    {33723, 33723, IPTC},
    {IP_TAG_PHOTOSHOP, IP_TAG_PHOTOSHOP, PHOTOSHOP},
    {37510, 37510, USER_COMMENT},
    {40092, 40092, WIDE_COMMENT},
    {11, 11, PLAIN},       // software
    {254, 339, PLAIN},     // TIFF's own
    {529, 532, PLAIN},     // YCbCr
    {18246, 18249, PLAIN}, // ratings
    {33421, 33437, PLAIN}, // colour filters, copyright, exposure
    {IP_TAG_EXIF_DIRECTORY, IP_TAG_EXIF_DIRECTORY, PLAIN},
    {34850, 34869, PLAIN}, // program and sensitivity
    {36864, 36882, PLAIN}, // version and times
    {37121, 37122, PLAIN}, // compression
    {37377, 37399, PLAIN}, // exposure, lens and subject
    {37520, 37522, PLAIN}, // fractions of a second
    {37888, 37893, PLAIN}, // the weather
    {40091, 40095, PLAIN}, // Windows' title, author, keywords and subject
    {40960, 40965, PLAIN}, // colour space, size and interoperability
    {41483, 41495, PLAIN}, // the sensor
    {41728, 41730, PLAIN}, // the kind of source
    {41985, 41996, PLAIN}, // settings
    {42032, 42044, PLAIN}, // owner, lens, photographer and editors
    {42080, 42082, PLAIN}, // composite pictures
    {42240, 42240, PLAIN}, // gamma
};

static tag_kind kind_of(const ip_offered_entry *offered) {
    enum { RULES_VERSION = 2, RELATED_FORMAT = 4096, RELATED_HEIGHT = 4098 };
    uint32_t tag = offered->entry.tag;
    if (offered->parent == IP_TAG_INTEROPERABILITY_DIRECTORY)
        return tag <= RULES_VERSION || (tag >= RELATED_FORMAT && tag <= RELATED_HEIGHT) ? PLAIN : UNKNOWN;
    for (size_t i = 0; i < IP_COUNT_OF(KNOWN); i++)
        if (tag >= KNOWN[i].first && tag <= KNOWN[i].last)
            return KNOWN[i].kind;
    return UNKNOWN;
}

static bool set_value(ip_offered_entry *offered, uint32_t type, ip_bytes value) {
    offered->entry.type = type;
    offered->entry.count = (uint32_t)value.size;
    offered->value = value;
    return value.size > 0;
}

// Behind a text's end stands whatever the camera's memory held, or what an editor wrote over.
static ip_bytes up_to_end_of_text(ip_bytes value, size_t start) {
    size_t end = ip_bytes_find(value, ip_min_size(start, value.size), IP_LITERAL("\0"));
    return (ip_bytes){value.data, ip_min_size(end + 1, value.size)};
}

static bool screen_wide_comment(ip_screen *screen, ip_bytes comment) {
    bool passes = !ip_has_private_field(comment);
    screen->left_out |= !passes;
    return passes;
}

static bool screen_user_comment(ip_screen *screen, ip_offered_entry *offered) {
    enum { CODE_SIZE = 8 };
    ip_bytes value = offered->value;
    if (ip_bytes_match(value, 0, IP_LITERAL("UNICODE")))
        return screen_wide_comment(screen, value);
    // The name of the character set is padded with zeros, but some writers leave it out.
    size_t start = value.size >= CODE_SIZE && value.data[CODE_SIZE - 1] == 0 ? CODE_SIZE : 0;
    ip_bytes comment = up_to_end_of_text(value, start);
    screen->left_out |= !ip_is_padding(ip_bytes_from(value, comment.size));
    return ip_screen_comment(screen, ip_bytes_from(comment, start)) &&
           set_value(offered, offered->entry.type == IP_TIFF_TEXT ? IP_TIFF_TEXT : IP_TIFF_UNDEFINED, comment);
}

static bool screen_entry(void *user, ip_offered_entry *offered) {
    ip_screen *screen = user;
    tag_kind kind = kind_of(offered);
    ip_bytes value = offered->value;
    if (!offered->is_sound && kind != PRIVATE && kind != UNKNOWN)
        return true; // for the copy to report
    switch (kind) {
    case PRIVATE:
        return false;
    case PLAIN:
        if (offered->entry.type == IP_TIFF_TEXT) {
            // The photographer's copyright may be followed by the editor's.
            size_t start = offered->entry.tag == TAG_COPYRIGHT ? up_to_end_of_text(value, 0).size : 0;
            set_value(offered, IP_TIFF_TEXT, up_to_end_of_text(value, start));
        }
        return true;
    case USER_COMMENT:
        return screen_user_comment(screen, offered);
    case WIDE_COMMENT:
        return screen_wide_comment(screen, value);
    case IPTC:
        return set_value(offered, IP_TIFF_UNDEFINED, ip_screen_iptc(screen, value));
    case XMP:
        return set_value(offered, IP_TIFF_BYTE, ip_screen_xmp(screen, value));
    case PHOTOSHOP:
        return set_value(offered, IP_TIFF_BYTE, ip_screen_photoshop(screen, value));
    case UNKNOWN:
        break;
    }
    screen->left_out = true;
    return false;
}

static ip_bytes copy_tags(ip_screen *screen, const ip_directory *first, ip_directory_copy copy) {
    ip_error error;
    bool copied = ip_copy_directories(first, screen->arena, &copy, &error);
    screen->out_of_memory |= !copied && error.kind == IP_ERROR_MEMORY;
    if (!copied || copy.left_out)
        screen->unreadable = "tags that cannot be read";
    return copied ? copy.block : (ip_bytes){0};
}

ip_bytes ip_screen_exif(ip_screen *screen, ip_bytes exif) {
    ip_directory first;
    return ip_directory_first(exif, &first) ? copy_tags(screen, &first, (ip_directory_copy){screen_entry, screen})
                                            : (ip_bytes){0};
}

typedef struct remark_screen {
    ip_screen *screen;
    ip_metadata *metadata;
} remark_screen;

static bool screen_remark(void *user, ip_offered_entry *offered) {
    remark_screen *self = user;
    ip_tag_role role = ip_tiff_role_of(offered->directory, &offered->entry, offered->is_sound);
    if ((role != IP_TAG_REMARKS && role != IP_TAG_PLACES) || !screen_entry(self->screen, offered))
        return false;
    // A microscope's, which may name its parts.
    if (offered->entry.tag == IP_TAG_DESCRIPTION && !ip_screen_comment(self->screen, offered->value))
        return false;
    self->metadata->has_remarks |= role == IP_TAG_REMARKS && offered->entry.tag != IP_TAG_PAGE_NUMBER;
    self->metadata->has_placement |= role == IP_TAG_PLACES;
    return true;
}

void ip_screen_tiff_remarks(ip_screen *screen, ip_metadata *metadata) {
    ip_directory first;
    metadata->has_placement = false;
    metadata->remarks =
        ip_directory_of_page(metadata->remarks, metadata->page_at, &first)
            ? copy_tags(screen, &first, (ip_directory_copy){screen_remark, &(remark_screen){screen, metadata}})
            : (ip_bytes){0};
    metadata->page_at = metadata->page_at ? IP_TIFF_HEADER_SIZE : 0;
}
