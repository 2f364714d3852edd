#include "codec/formats.h"

#include "codec/png/png.h"

// A function whose library this build lacks is NULL.
#ifdef IP_WITH_WEBP
#define WITH_WEBP(function) function
#else
#define WITH_WEBP(function) NULL
#endif

#ifdef IP_WITH_TIFF
#define WITH_TIFF(function) function
#else
#define WITH_TIFF(function) NULL
#endif

#ifdef IP_WITH_HEIF
#define WITH_HEIF(function) function
#else
#define WITH_HEIF(function) NULL
#endif

#ifdef IP_WITH_AVIF
#define WITH_AVIF(function) function
#else
#define WITH_AVIF(function) NULL
#endif

#define UNREADABLE_SUFFIXES                                                                                            \
    " jxl jp2 j2k jpf jpx jxr wdp exr hdr pfm pam ico icns qoi pcx dds xcf psb svg dng cr2 cr3 crw nef nrw arw orf "   \
    "rw2 raf pef srw sr2 srf 3fr dcr erf iiq kdc mef mos mrw rwl x3f j2c jpc jph jls bpg flif sgi xbm xpm wbmp pict "  \
    "ktx ktx2 svgz emf wmf dcm fits "

static const ip_codec CODECS[] = {
    [IP_FORMAT_NONE] = {"none", "no format", "", "", true},
    [IP_FORMAT_PNG] = {"png", "PNG", "png", " png apng ", true, ip_png_read_header, ip_png_decode, ip_png_encode,
                       ip_png_repack, IP_NOTE_REDUCED_DEPTH | IP_NOTE_FIRST_FRAME, .holds_16_bits = true,
                       .list_pages = ip_png_list_frames, .decode_frame = ip_png_decode_frame},
    [IP_FORMAT_JPEG] = {"jpeg", "JPEG", "jpg", " jpg jpeg jpe jfif jif mpo ", false, ip_jpeg_read_header,
                        ip_jpeg_decode, ip_jpeg_encode, ip_jpeg_repack},
    [IP_FORMAT_WEBP] = {"webp", "WebP", "webp", " webp ", true, WITH_WEBP(ip_webp_read_header),
                        WITH_WEBP(ip_webp_decode), WITH_WEBP(ip_webp_encode), WITH_WEBP(ip_webp_repack),
                        IP_NOTE_FIRST_FRAME, .reading_library = "libwebp", .writing_library = "libwebp",
                        .list_pages = WITH_WEBP(ip_webp_list_frames), .decode_frame = WITH_WEBP(ip_webp_decode_frame),
                        .joining = &ip_webp_joining},
    [IP_FORMAT_TIFF] = {"tiff", "TIFF", "tiff", " tiff tif ", true, WITH_TIFF(ip_tiff_read_header),
                        WITH_TIFF(ip_tiff_decode), ip_tiff_encode, ip_tiff_repack,
                        IP_NOTE_REDUCED_DEPTH | IP_NOTE_EXTRA_CHANNELS | IP_NOTE_MAXIMUM_LEFT_OUT,
                        .reading_library = "libtiff", .holds_16_bits = true,
                        .list_pages = WITH_TIFF(ip_tiff_list_pages), .joining = &ip_tiff_joining},
    [IP_FORMAT_PNM] = {"pnm", "PNM", "pnm", " pnm ppm pgm pbm ", false, ip_pnm_read_header, ip_pnm_decode,
                       ip_pnm_encode, .holds_16_bits = true},
    [IP_FORMAT_NPY] = {"npy", "NPY", "npy", " npy ", true, NULL, NULL, ip_npy_encode, .holds_16_bits = true},
    [IP_FORMAT_SAMPLES] = {"samples", "bare samples", "", "", true, NULL, NULL, ip_samples_encode,
                           .holds_16_bits = true},
    [IP_FORMAT_BMP] = {"bmp", "BMP", "bmp", " bmp dib ", true, ip_bmp_read_header, ip_bmp_decode, NULL},
    [IP_FORMAT_GIF] = {"gif", "GIF", "gif", " gif ", true, ip_gif_read_header, ip_gif_decode,
                       .list_pages = ip_gif_list_frames, .decode_frame = ip_gif_decode_frame},
    [IP_FORMAT_TGA] = {"tga", "TGA", "tga", " tga ", true, ip_tga_read_header, ip_tga_decode, NULL},
    [IP_FORMAT_PSD] = {"psd", "PSD", "psd", " psd ", true, ip_psd_read_header, ip_psd_decode, NULL},
    [IP_FORMAT_HEIC] = {"heic", "HEIC", "heic", " heic heif hif ", true, WITH_HEIF(ip_heif_read_header),
                        WITH_HEIF(ip_heif_decode), .reading_library = "libheif"},
    [IP_FORMAT_AVIF] = {"avif", "AVIF", "avif", " avif ", true, WITH_HEIF(ip_heif_read_header),
                        WITH_HEIF(ip_heif_decode), WITH_AVIF(ip_avif_encode), ip_avif_repack,
                        IP_NOTE_REDUCED_DEPTH | IP_NOTE_FIRST_FRAME | IP_NOTE_EXTRA_CHANNELS | IP_NOTE_GAIN_MAP |
                            IP_NOTE_MAXIMUM_LEFT_OUT,
                        .reading_library = "libheif", .writing_library = "libavif"},
    [IP_FORMAT_UNREADABLE] = {"unreadable", "this format", "", UNREADABLE_SUFFIXES, true},
};

const ip_codec *ip_codec_of(ip_format format) {
    return &CODECS[(size_t)format < IP_COUNT_OF(CODECS) ? format : IP_FORMAT_NONE];
}

static ip_format format_of_suffix(const char *suffix) {
    enum { LONGEST_SUFFIX = 4 };
    char spaced[LONGEST_SUFFIX + 3] = " ";
    size_t length = strlen(suffix);
    if (length == 0 || length > LONGEST_SUFFIX)
        return IP_FORMAT_NONE;
    for (size_t i = 0; i < length; i++)
        spaced[i + 1] = (char)(suffix[i] >= 'A' && suffix[i] <= 'Z' ? suffix[i] - 'A' + 'a' : suffix[i]);
    spaced[length + 1] = ' ';
    for (size_t format = 0; format < IP_COUNT_OF(CODECS); format++)
        if (strstr(CODECS[format].suffixes, spaced))
            return (ip_format)format;
    return IP_FORMAT_NONE;
}

ip_format ip_format_of_path(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot ? format_of_suffix(dot + 1) : IP_FORMAT_NONE;
}

static bool is_ever_written(ip_format format) {
    return ip_codec_of(format)->encode || ip_codec_of(format)->writing_library;
}

ip_format ip_format_named(const char *name) {
    ip_format format = format_of_suffix(name);
    return is_ever_written(format) ? format : IP_FORMAT_NONE;
}

const char *ip_format_name(ip_format format) {
    return ip_codec_of(format)->name;
}

const char *ip_format_suffix(ip_format format) {
    return ip_codec_of(format)->suffix;
}

bool ip_format_holds_alpha(ip_format format) {
    return ip_codec_of(format)->holds_alpha;
}

uint32_t ip_format_repacks_whole(ip_format format) {
    return ip_codec_of(format)->repacks_whole;
}

bool ip_format_is_array(ip_format format) {
    return format == IP_FORMAT_NPY || format == IP_FORMAT_SAMPLES;
}

bool ip_format_check_writable(ip_format format, ip_error *error) {
    const ip_codec *codec = ip_codec_of(format);
    if (!is_ever_written(format))
        return ip_fail(error, IP_ERROR_USAGE,
                       "imgpipe cannot write %s; it writes png, jpeg, webp, avif, tiff, pnm and npy", codec->title);
    if (!codec->encode)
        return ip_fail(error, IP_ERROR_USAGE, "writing %s " IP_MISSING_LIBRARY, codec->title, codec->writing_library);
    return true;
}
