// The headers of the JPEG files that imgpipe writes, and the standard's tables behind them.
#pragma once

#include "codec/codec.h"

IP_BEGIN_C

// Everything up to and including the scan header of the baseline file that ip_encode writes. The entropy-coded data
// and the end marker complete it.
bool ip_jpeg_write_head(ip_shape shape, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
                        ip_bytes *head, ip_error *error);

// Only the start marker and the application segments.
bool ip_jpeg_write_metadata(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_bytes *head,
                            ip_error *error);

static inline int ip_jpeg_luma_columns(ip_shape shape, ip_subsampling subsampling) {
    return shape.channels == 3 && subsampling != IP_SUBSAMPLING_444 ? 2 : 1;
}

static inline int ip_jpeg_luma_rows(ip_shape shape, ip_subsampling subsampling) {
    return shape.channels == 3 && subsampling == IP_SUBSAMPLING_420 ? 2 : 1;
}

// The divisors for a quality of 1 to 100, in zigzag order.
void ip_jpeg_quantisers(bool chroma, int quality, uint8_t divisors[64]);

// As a DHT segment holds it: the number of codes of each length from 1 to 16, then their symbols.
ip_bytes ip_jpeg_standard_huffman(bool chroma, bool ac);

IP_END_C
