#include "codec/jpeg/perceptual/block.h"

#include "codec/jpeg/zigzag.h"

// libjpeg's, with 16 fractional bits: the weights of red, green and blue, and what is added.
static const int CONVERSIONS[IP_JPEG_MAX_COMPONENTS][4] = {{19595, 38470, 7471, 32768},
                                                           {-11059, -21709, 32768, (128 << 16) + 32767},
                                                           {32768, -27439, -5329, (128 << 16) + 32767}};

static int sample_at(const ip_image *image, int component, int x, int y) {
    const uint8_t *pixel = ip_row(image, ip_min(y, image->shape.height - 1)) +
                           (size_t)ip_min(x, image->shape.width - 1) * (size_t)image->shape.channels;
    const int *weights = CONVERSIONS[component];
    return image->shape.channels == 1
               ? pixel[0]
               : (weights[0] * pixel[0] + weights[1] * pixel[1] + weights[2] * pixel[2] + weights[3]) >> 16;
}

// Beyond the picture, its last column of pixels and its last row of samples repeat. The rounding alternates along a
// halved row.
IP_SPECIALISED void load_samples(const ip_image *image, int component, int column, int row, int across, int down,
                                 int *samples) {
    for (int y = 0; y < IP_JPEG_BLOCK_SIDE; y++) {
        int top = ip_min(row * IP_JPEG_BLOCK_SIDE + y, (image->shape.height - 1) / down) * down;
        for (int x = 0; x < IP_JPEG_BLOCK_SIDE; x++) {
            int left = (column * IP_JPEG_BLOCK_SIDE + x) * across, sum = across == 1 ? 0 : down - 1 + x % 2;
            for (int tap = 0; tap < across * down; tap++)
                sum += sample_at(image, component, left + tap % across, top + tap / across);
            *samples++ = sum / (across * down);
        }
    }
}

void ip_jpeg_perceptual_block(const ip_image *image, const ip_jpeg_coding *coding, const ip_jpeg_zones *zones,
                              int component, int column, int row, int16_t *values) {
    int block[IP_JPEG_BLOCK_AREA], ordered[IP_JPEG_BLOCK_AREA];
    if (component == 0 || coding->across == 1)
        load_samples(image, component, column, row, 1, 1, block);
    else if (coding->down == 1)
        load_samples(image, component, column, row, 2, 1, block);
    else
        load_samples(image, component, column, row, 2, 2, block);
    ip_jpeg_forward_dct(block);
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
        ordered[k] = block[IP_JPEG_ZIGZAG[k]];
    ip_jpeg_quantise_in_zones(zones, ordered);
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
        values[IP_JPEG_ZIGZAG[k]] = (int16_t)ordered[k];
}
