// The headers of the JPEG files that imgpipe writes.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/coding.h"
#include "codec/jpeg/fitted_codes.h"

IP_BEGIN_C

// Everything up to and including the scan header of the baseline file that ip_encode writes. The entropy-coded data
// and the end marker complete it. The coding is a common one. Without `fitted`, the Huffman tables are the standard's.
bool ip_jpeg_write_head(ip_shape shape, const ip_metadata *metadata, const ip_jpeg_coding *coding,
                        const ip_jpeg_fitted_codes *fitted, ip_arena *arena, ip_bytes *head, ip_error *error);

// Only the start marker and the application segments.
bool ip_jpeg_write_metadata(ip_shape shape, const ip_metadata *metadata, ip_arena *arena, ip_bytes *head,
                            ip_error *error);

IP_END_C
