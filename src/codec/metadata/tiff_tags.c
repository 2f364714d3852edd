#include "codec/metadata/tiff_tags.h"

#include "codec/formats.h"

enum { TAG_IMAGEJ_SIZES = 50838, TAG_IMAGEJ_DATA = 50839 };

typedef struct tag_range {
    uint16_t first, last;
    ip_tag_role role;
} tag_range;

// The first match wins.
static const tag_range KNOWN[] = {
    {269, 272, IP_TAG_DESCRIBES},     // document name, description, make, model
    {274, 274, IP_TAG_DESCRIBES},     // orientation
    {285, 285, IP_TAG_DESCRIBES},     // page name
    {305, 306, IP_TAG_DESCRIBES},     // software, date
    {315, 316, IP_TAG_DESCRIBES},     // artist, computer
    {318, 319, IP_TAG_DESCRIBES},     // white point, primaries
    {18246, 18246, IP_TAG_DESCRIBES}, // rating
    {18249, 18249, IP_TAG_DESCRIBES}, // rating in percent
    {33432, 33432, IP_TAG_DESCRIBES}, // copyright
    {33723, 33723, IP_TAG_DESCRIBES}, // IPTC
    {40091, 40095, IP_TAG_DESCRIBES}, // Windows' title, comment, author, keywords and subject
    {IP_TAG_EXIF_DIRECTORY, IP_TAG_EXIF_DIRECTORY, IP_TAG_DESCRIBES},
    {IP_TAG_GPS_DIRECTORY, IP_TAG_GPS_DIRECTORY, IP_TAG_DESCRIBES},
    {286, 287, IP_TAG_PLACES},                          // position on the page
    {33550, 33550, IP_TAG_PLACES},                      // GeoTIFF's scale,
    {33918, 33922, IP_TAG_PLACES},                      // tie points,
    {34264, 34264, IP_TAG_PLACES},                      // matrix
    {34735, 34737, IP_TAG_PLACES},                      // and keys
    {TAG_IMAGEJ_SIZES, TAG_IMAGEJ_DATA, IP_TAG_PLACES}, // ImageJ's regions and overlays
    {50844, 50844, IP_TAG_PLACES},                      // a satellite's camera model
    {297, 297, IP_TAG_REMARKS},                         // page number
    {254, 347, IP_TAG_STORES},                          // the rest of the standard's own
    {512, 532, IP_TAG_STORES},                          // JPEG and YCbCr
    {32995, 32998, IP_TAG_STORES},                      // SGI's kinds of sample and depth
    {37724, 37724, IP_TAG_STORES},                      // Photoshop's layers, which count as further pictures
    {50674, 50674, IP_TAG_STORES},                      // LERC's parameters
    {59932, 59933, IP_TAG_STORES},                      // Windows' padding
    {IP_TAG_XMP, IP_TAG_XMP, IP_TAG_STORES},
    {IP_TAG_ICC, IP_TAG_ICC, IP_TAG_STORES},
};

// Its start tells enough.
static ip_bytes description_of(const ip_directory *first) {
    enum { SEARCHED = 8192 };
    ip_bytes text = ip_directory_bytes(first, IP_TAG_DESCRIPTION);
    return (ip_bytes){text.data, ip_min_size(text.size, SEARCHED)};
}

static bool is_imagej(ip_bytes description) {
    return ip_bytes_match(description, 0, IP_LITERAL("ImageJ="));
}

// As the Python package tifffile writes it.
static bool is_array_shape(ip_bytes description) {
    return ip_bytes_match(description, 0, IP_LITERAL("{\"shape\": ["));
}

static bool lacks_directories(ip_bytes description) {
    return is_array_shape(description) && ip_bytes_contain(description, IP_LITERAL("\"truncated\": true"));
}

// Moves `at` past it.
static uint64_t read_number(ip_bytes text, size_t *at) {
    uint64_t number = 0;
    for (; *at < text.size && text.data[*at] >= '0' && text.data[*at] <= '9'; ++*at)
        number = ip_min_size(number * 10 + (text.data[*at] - '0'), UINT32_MAX);
    return number;
}

// The axes of such an array beyond those of one picture.
typedef struct stacking {
    int axes;
    uint64_t pictures;
} stacking;

static stacking read_stacking(const ip_directory *first) {
    uint32_t width = 1, height = 1, samples = 1;
    ip_directory_integer(first, IP_TAG_WIDTH, &width);
    ip_directory_integer(first, IP_TAG_HEIGHT, &height);
    ip_directory_integer(first, IP_TAG_SAMPLES, &samples);
    ip_bytes text = description_of(first);
    double size = 1;
    int axes = -(width > 1) - (height > 1) - (samples > 1);
    for (size_t at = 0; at < text.size && text.data[at] != ']';) {
        uint64_t length = read_number(text, &at);
        size *= length ? (double)length : 1;
        axes += length > 1;
        at += length == 0;
    }
    double pictures = size / width / height / samples;
    return (stacking){axes, pictures < UINT32_MAX ? (uint64_t)pictures : UINT32_MAX};
}

uint64_t ip_tiff_described_pictures(const ip_directory *first) {
    ip_bytes text = description_of(first), key = IP_LITERAL("\nimages=");
    if (lacks_directories(text))
        return ip_max_size(read_stacking(first).pictures, 2);
    size_t at = ip_bytes_find(text, 0, key) + key.size;
    return is_imagej(text) ? ip_max_size(read_number(text, &at), 1) : 1;
}

static bool is_calibration(ip_bytes description) {
    return (is_imagej(description) && ip_bytes_contain(description, IP_LITERAL("\nunit="))) ||
           ip_bytes_contain(description, IP_LITERAL("openmicroscopy.org/Schemas/OME"));
}

// Scientific programs describe the file's layout there.
static bool is_layout(ip_bytes description) {
    return is_imagej(description) || is_array_shape(description) || is_calibration(description);
}

bool ip_tiff_tells_of_all_pages(const ip_directory *page, uint32_t tag) {
    return tag == IP_TAG_PAGE_NUMBER || tag == TAG_IMAGEJ_SIZES || tag == TAG_IMAGEJ_DATA ||
           (tag == IP_TAG_DESCRIPTION && is_layout(description_of(page)));
}

static ip_tag_role role_of_description(const ip_directory *first) {
    ip_bytes text = description_of(first);
    bool is_only_shape =
        is_array_shape(text) && ip_bytes_find(text, 0, IP_LITERAL("]")) == ip_bytes_find(text, 0, IP_LITERAL("]}"));
    if (first->is_page && is_layout(text)) {
        if ((is_only_shape || lacks_directories(text)) && read_stacking(first).axes <= 1)
            return IP_TAG_STORES;
        return lacks_directories(text)                    ? IP_TAG_IS_LOST
               : is_imagej(text) && !is_calibration(text) ? IP_TAG_REMARKS
                                                          : IP_TAG_PLACES;
    }
    if (is_only_shape || (is_layout(text) && (ip_directory_link(first) || ip_tiff_described_pictures(first) > 1)))
        return IP_TAG_STORES;
    return is_calibration(text) ? IP_TAG_PLACES : IP_TAG_DESCRIBES;
}

// A microscope's resolution is in a unit that the description names, or far beyond any printer's.
static ip_tag_role role_of_resolution(const ip_directory *first) {
    double x = 0, y = 0;
    uint32_t unit = IP_TIFF_INCH;
    ip_directory_integer(first, IP_TAG_RESOLUTION_UNIT, &unit);
    if (!ip_directory_fractions(first, IP_TAG_X_RESOLUTION, 1, &x) ||
        !ip_directory_fractions(first, IP_TAG_Y_RESOLUTION, 1, &y) || x == 0 || y == 0)
        return IP_TAG_STORES;
    double scale = unit == IP_TIFF_INCH ? 1 : 2.54;
    if (is_calibration(description_of(first)) || (unit != IP_TIFF_NO_UNIT && !ip_is_usual_dpi(x * scale, y * scale)))
        return IP_TAG_PLACES;
    return unit == IP_TIFF_NO_UNIT && x == y && x != 1 ? IP_TAG_REMARKS : IP_TAG_STORES;
}

bool ip_tiff_has_plain_values(const ip_entry *entry) {
    return entry->type < IP_TIFF_DIRECTORY || entry->type > IP_TIFF_DIRECTORY8;
}

// Nothing marks an offset, and what it points to would stay behind.
static bool may_be_offset(const ip_directory *first, const ip_entry *entry) {
    if (entry->type != IP_TIFF_LONG || entry->count == 0)
        return false;
    uint64_t value = ip_entry_integer(first, entry, 0);
    return value >= IP_TIFF_HEADER_SIZE && value < first->block.size;
}

static const tag_range *find_known(uint32_t tag) {
    for (size_t i = 0; i < IP_COUNT_OF(KNOWN); i++)
        if (tag >= KNOWN[i].first && tag <= KNOWN[i].last)
            return &KNOWN[i];
    return NULL;
}

ip_tag_role ip_tiff_role_of(const ip_directory *first, const ip_entry *entry, bool is_sound) {
    uint32_t tag = entry->tag;
    if (!is_sound)
        return IP_TAG_IS_LOST;
    if (tag == IP_TAG_DESCRIPTION)
        return role_of_description(first);
    if (tag == IP_TAG_X_RESOLUTION || tag == IP_TAG_Y_RESOLUTION || tag == IP_TAG_RESOLUTION_UNIT)
        return role_of_resolution(first);
    const tag_range *known = find_known(tag);
    if (known && (known->role == IP_TAG_STORES || known->role == IP_TAG_DESCRIBES))
        return known->role;
    if (!ip_tiff_has_plain_values(entry) || (!known && may_be_offset(first, entry)))
        return IP_TAG_IS_LOST;
    return known ? known->role : IP_TAG_REMARKS;
}
