#include "codec/jpeg/choose_coding.h"

#include "codec/bytes.h"
#include "codec/jpeg/perceptual/model.h"
#include "codec/jpeg/standard_tables.h"
#include "codec/jpeg/zigzag.h"

// The percentage by which libjpeg scales its tables.
static int scale_of(int quality) {
    quality = ip_clamp(quality, 1, 100);
    return quality < 50 ? 5000 / quality : 200 - 2 * quality;
}

static void scale_standard_steps(int quality, ip_jpeg_coding *coding) {
    int percent = scale_of(quality);
    coding->table_count = 2;
    for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++) {
        const uint8_t *standard = ip_jpeg_standard_steps(component > 0);
        for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++)
            coding->steps[component][k] = (uint16_t)ip_clamp((standard[k] * percent + 50) / 100, 1, UINT8_MAX);
    }
}

static void read_steps(const uint8_t *table, bool transposed, uint16_t *steps) {
    enum { LARGEST_STEP = 4095 }; // every coefficient rounds to zero by then, and libjpeg's divisors still fit
    uint16_t by_place[IP_JPEG_BLOCK_AREA];
    for (size_t k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        int step = table[0] >> 4 ? (int)ip_get_be16(table + 1 + 2 * k) : table[1 + k];
        by_place[IP_JPEG_ZIGZAG[k]] = (uint16_t)ip_clamp(step, 1, LARGEST_STEP);
    }
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        int place = IP_JPEG_ZIGZAG[k];
        steps[k] = by_place[transposed ? place % 8 * 8 + place / 8 : place];
    }
}

// The tables and the sampling turn with the picture, so that each direction keeps the detail that it had.
static void keep_source(const ip_jpeg_source *source, bool turned, ip_jpeg_coding *coding) {
    const uint8_t *table = NULL;
    for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++) {
        if (source->tables[component] && source->tables[component] != table) {
            table = source->tables[component];
            coding->table_count = component + 1;
        }
        read_steps(table ? table : source->tables[0], turned, coding->steps[component]);
    }
    if (source->across) {
        coding->across = turned ? source->down : source->across;
        coding->down = turned ? source->across : source->down;
    }
}

void ip_jpeg_choose_coding(int channels, const ip_encode_options *options, ip_jpeg_coding *coding) {
    coding->across = options->subsampling == IP_SUBSAMPLING_444 ? 1 : 2;
    coding->down = options->subsampling == IP_SUBSAMPLING_420 ? 2 : 1;
    coding->perceptual_scale = options->perceptual ? scale_of(options->quality) + 1 : 0;
    if (options->perceptual)
        ip_jpeg_set_perceptual_steps(channels, coding);
    else if (ip_keeps_source_tables(options))
        keep_source(&options->source, options->swapped_axes, coding);
    else
        scale_standard_steps(options->quality, coding);
    if (channels == 1)
        coding->across = coding->down = coding->table_count = 1;
}
