// Tells a file's format from its first bytes.
#include "codec/formats.h"

#include <strings.h>

typedef struct signature {
    size_t offset;
    const char *bytes;
    size_t size;
    ip_format format;
    const char *instead; // what the file is, when imgpipe does not read it
} signature;

// clang-format off
#define READ(offset, bytes, format) {offset, bytes, sizeof(bytes) - 1, format, NULL}
#define OTHER(offset, bytes, name) {offset, bytes, sizeof(bytes) - 1, IP_FORMAT_UNREADABLE, name}
// clang-format on

// The first match wins.
static const signature SIGNATURES[] = {
    READ(0, "\xff\xd8\xff", IP_FORMAT_JPEG),
    READ(0, "\x89PNG", IP_FORMAT_PNG),
    READ(1, "PNG\r\n", IP_FORMAT_PNG), // damaged signatures, which the reader names
    READ(12, "IHDR", IP_FORMAT_PNG),
    READ(8, "WEBP", IP_FORMAT_WEBP),
    READ(0, "GIF8", IP_FORMAT_GIF),
    READ(0, "8BPS\0\1", IP_FORMAT_PSD),
    READ(0, "BM", IP_FORMAT_BMP),
    OTHER(0, "II*\0\x10\0\0\0CR", "camera raw"),
    READ(0, "II*\0", IP_FORMAT_TIFF),
    READ(0, "MM\0*", IP_FORMAT_TIFF),
    READ(0, "II+\0", IP_FORMAT_TIFF),
    READ(0, "MM\0+", IP_FORMAT_TIFF),
    OTHER(4, "ftypcrx ", "camera raw"),
    OTHER(0, "FUJIFILM", "camera raw"),
    OTHER(0, "IIRO", "camera raw"),
    OTHER(0, "IIU\0", "camera raw"),
    OTHER(0, "\xff\x0a", "JPEG XL"),
    OTHER(4, "JXL ", "JPEG XL"),
    OTHER(4, "jP  ", "JPEG 2000"),
    OTHER(0, "\xff\x4f\xff\x51", "JPEG 2000"),
    OTHER(0, "II\xbc", "JPEG XR"),
    OTHER(0, "\x76\x2f\x31\x01", "OpenEXR"),
    OTHER(0, "#?RADIANCE", "Radiance HDR"),
    OTHER(0, "8BPS\0\2", "Photoshop's large format"),
    OTHER(0, "P7\n", "PAM"),
    OTHER(0, "PF\n", "PFM"),
    OTHER(0, "Pf\n", "PFM"),
    OTHER(0, "qoif", "QOI"),
    OTHER(0, "DDS ", "DDS"),
    OTHER(0, "gimp xcf", "GIMP's XCF"),
    OTHER(0, "\0\0\1\0", "a Windows icon"),
    OTHER(0, "\x93NUMPY", "a NumPy array"),
    OTHER(0, "%PDF", "PDF"),
    OTHER(0, "PK\3\4", "a ZIP archive"),
    OTHER(0, "version https://git-lfs", "a Git LFS pointer"),
};

static const signature *find_signature(ip_bytes file) {
    for (size_t i = 0; i < IP_COUNT_OF(SIGNATURES); i++) {
        const signature *known = &SIGNATURES[i];
        if (ip_bytes_match(file, known->offset, (ip_bytes){(const uint8_t *)known->bytes, known->size}))
            return known;
    }
    return NULL;
}

// HEIC, AVIF and video share one container, whose first box lists the brands that the file follows.
static ip_format format_by_brands(ip_bytes file) {
    enum { FIRST_BRAND = 8, BRAND_SIZE = 4 };
    ip_format format = IP_FORMAT_NONE;
    size_t end = ip_min_size(ip_get_be32(file.data), file.size);
    for (size_t at = FIRST_BRAND; at + BRAND_SIZE <= end; at += BRAND_SIZE) {
        if (ip_bytes_match(file, at, IP_LITERAL("avi")))
            return IP_FORMAT_AVIF;
        if (ip_bytes_match(file, at, IP_LITERAL("hei")) || ip_bytes_match(file, at, IP_LITERAL("mif")))
            format = IP_FORMAT_HEIC;
    }
    return format;
}

static bool is_pnm(ip_bytes file) {
    return file.size >= 3 && file.data[0] == 'P' && file.data[1] >= '1' && file.data[1] <= '6' &&
           ip_bytes_contain(IP_LITERAL(" \t\r\n\v\f#"), (ip_bytes){file.data + 2, 1});
}

// Whether it has a palette, then its type: palette, true colour or gray, plus 8 for run lengths.
static bool starts_like_tga(ip_bytes file) {
    return file.size > 2 && file.data[1] <= 1 && (file.data[2] & ~8) >= 1 && (file.data[2] & ~8) <= 3;
}

// TGA has no signature, so its name or its optional footer must say so.
static bool is_tga(ip_bytes file, ip_format named_format) {
    ip_bytes footer = IP_LITERAL("TRUEVISION-XFILE.\0");
    bool has_footer = file.size > footer.size && ip_bytes_match(file, file.size - footer.size, footer);
    return starts_like_tga(file) && (named_format == IP_FORMAT_TGA || has_footer);
}

// A .dib file may be a BMP without the file header. It starts with the size of a Windows header.
static bool is_bare_bitmap(ip_bytes file, ip_format named_format) {
    uint32_t size = file.size >= 4 ? ip_get_le32(file.data) : 0;
    return named_format == IP_FORMAT_BMP && (size == 40 || size == 108 || size == 124);
}

static bool opens_with_tag(ip_bytes file, const char *tag) {
    enum { SEARCHED = 1024 };
    size_t length = strlen(tag);
    for (size_t at = 0; at < SEARCHED && at + length <= file.size && file.data[at]; at++)
        if (strncasecmp((const char *)file.data + at, tag, length) == 0)
            return true;
    return false;
}

static bool is_web_page(ip_bytes file) {
    return opens_with_tag(file, "<!doctype html") || opens_with_tag(file, "<html") || opens_with_tag(file, "<head") ||
           opens_with_tag(file, "<body");
}

// MP4, QuickTime, Matroska and WebM, AVI, MPEG program streams, Windows Media and Flash.
static bool is_video(ip_bytes file) {
    return ip_bytes_match(file, 4, IP_LITERAL("ftyp")) || ip_bytes_match(file, 4, IP_LITERAL("moov")) ||
           ip_bytes_match(file, 4, IP_LITERAL("mdat")) || ip_bytes_match(file, 4, IP_LITERAL("wide")) ||
           ip_bytes_match(file, 0, IP_LITERAL("\x1a\x45\xdf\xa3")) || ip_bytes_match(file, 8, IP_LITERAL("AVI ")) ||
           ip_bytes_match(file, 0, IP_LITERAL("\0\0\1\xba")) || ip_bytes_match(file, 0, IP_LITERAL("0&\xb2u")) ||
           ip_bytes_match(file, 0, IP_LITERAL("FLV\1"));
}

static bool is_cut_signature(ip_bytes file, ip_format named_format) {
    for (size_t i = 0; i < IP_COUNT_OF(SIGNATURES); i++) {
        const signature *known = &SIGNATURES[i];
        if (!known->instead && file.size < known->size && memcmp(file.data, known->bytes, file.size) == 0)
            return true;
    }
    // How PNM, WebP and the boxes of HEIF start.
    enum { SHORTEST_HEADER = 12 };
    return file.size < SHORTEST_HEADER && (named_format == IP_FORMAT_TGA || file.data[0] == 'P' || file.data[0] == 0 ||
                                           memcmp(file.data, "RIFF", ip_min_size(file.size, 4)) == 0);
}

static bool fail_unknown(ip_bytes file, ip_format named_format, ip_error *error) {
    if (is_cut_signature(file, named_format))
        return ip_fail_truncated(error, "the file", "inside its signature");
    if (file.data[0] == 0 && memcmp(file.data, file.data + 1, ip_min_size(file.size, IP_TELLING_BYTES) - 1) == 0)
        return ip_fail_input(error, "the file is empty but for zeros%s",
                             file.size < IP_TELLING_BYTES ? "" : ", at least in its first 4 KiB");
    if (is_web_page(file))
        return ip_fail_input(error, "the file is a web page (HTML), not an image");
    if (opens_with_tag(file, "<svg"))
        return ip_fail_input(error, "the file is SVG, which imgpipe does not read");
    if (is_video(file))
        return ip_fail_input(error, "the file is a video, not an image");
    if (named_format == IP_FORMAT_UNREADABLE)
        return ip_fail_input(error, "imgpipe does not read this image format");
    return ip_fail_input(error, "the content is not an image in any format that imgpipe knows");
}

bool ip_recognise(ip_bytes file, ip_format named_format, ip_format *format, ip_error *error) {
    if (file.size == 0)
        return ip_fail_input(error, "the file is empty");
    const signature *known = find_signature(file);
    *format = known ? known->format : IP_FORMAT_NONE;
    // Most raw formats are TIFF containers, whose first picture is only a thumbnail.
    if (*format == IP_FORMAT_TIFF && named_format == IP_FORMAT_UNREADABLE)
        return ip_fail_input(error, "the file is camera raw, which imgpipe does not read");
    if (known && known->instead)
        return ip_fail_input(error, "the file is %s, which imgpipe does not read", known->instead);
    if (!*format && ip_bytes_match(file, 4, IP_LITERAL("ftyp")))
        *format = format_by_brands(file);
    if (!*format && is_pnm(file))
        *format = IP_FORMAT_PNM;
    if (!*format && is_bare_bitmap(file, named_format))
        *format = IP_FORMAT_BMP;
    if (!*format && is_tga(file, named_format))
        *format = IP_FORMAT_TGA;
    return *format || fail_unknown(file, named_format, error);
}

bool ip_could_be_image(ip_bytes first_bytes, ip_format named_format, ip_error *error) {
    ip_format format;
    // A TGA under another name shows only in its last bytes.
    return (!find_signature(first_bytes) && !is_video(first_bytes) && starts_like_tga(first_bytes)) ||
           ip_recognise(first_bytes, named_format, &format, error);
}
