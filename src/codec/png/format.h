// The constants and byte order of the PNG format, for both devices.
#pragma once

#include "core/portable.h"

#define IP_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define IP_PNG_XMP_KEYWORD "XML:com.adobe.xmp"
#define IP_PNG_METRES_PER_INCH 0.0254

enum {
    IP_PNG_SIGNATURE_BYTES = 8,
    IP_PNG_CHUNK_HEAD = 8,      // length and type
    IP_PNG_CHUNK_OVERHEAD = 12, // those and the CRC
    IP_PNG_IHDR_BYTES = 13,
    IP_PNG_IDAT = 0x49444154, // the type, read as a number
    IP_PNG_PHYS_BYTES = 9,
    IP_PNG_AFTER_IHDR = IP_PNG_SIGNATURE_BYTES + IP_PNG_CHUNK_OVERHEAD + IP_PNG_IHDR_BYTES,
    IP_PNG_LARGEST_NUMBER = 0x7FFFFFFF,
    IP_PNG_END_OF_BLOCK = 256,
    IP_ADLER_MODULUS = 65521,
    IP_PNG_BEST_RATIO = 1032, // deflate cannot shrink anything further: 258 bytes from two bits
};

enum { IP_PNG_GRAY = 0, IP_PNG_RGB = 2, IP_PNG_PALETTE = 3, IP_PNG_GRAY_ALPHA = 4, IP_PNG_RGBA = 6 };

enum { IP_PNG_NONE, IP_PNG_SUB, IP_PNG_UP, IP_PNG_AVERAGE, IP_PNG_PAETH, IP_PNG_FILTERS };

IP_SHARED int ip_png_color_type(int channels) {
    return (channels >= 3 ? IP_PNG_RGB : IP_PNG_GRAY) | (channels % 2 == 0 ? IP_PNG_GRAY_ALPHA : 0);
}

IP_SHARED uint32_t ip_png_number(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 24 | (uint32_t)bytes[1] << 16 | (uint32_t)bytes[2] << 8 | bytes[3];
}

IP_SHARED void ip_png_put_number(uint8_t *bytes, uint32_t number) {
    for (int i = 0; i < 4; i++)
        bytes[i] = (uint8_t)(number >> (24 - 8 * i));
}

// Of the three neighbours, the one nearest to left + above - corner.
IP_SHARED int ip_png_paeth(int left, int above, int corner) {
    int low = ip_min(left, above), high = ip_max(left, above);
    int threshold = 3 * corner - left - above;
    return threshold <= low ? high : threshold >= high ? low : corner;
}

// Deflate packs a Huffman code, of up to 16 bits here, from its top bit down.
IP_SHARED uint32_t ip_png_reversed(uint32_t bits, int length) {
#ifdef __CUDA_ARCH__
    return __brev(bits) >> (32 - length);
#else
    bits = (bits & 0x5555) << 1 | (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) << 2 | (bits >> 2 & 0x3333);
    bits = (bits & 0x0F0F) << 4 | (bits >> 4 & 0x0F0F);
    return ((bits & 0xFF) << 8 | bits >> 8) >> (16 - length);
#endif
}
