// The encoder's Huffman codes. `counts` and `codes` are in the order of ip_jpeg_encoder's.
#pragma once

#include "codec/jpeg/encode/state.h"
#include "codec/jpeg/fitted_codes.h"

void ip_jpeg_fit_codes(const uint64_t *counts, ip_jpeg_fitted_codes *fitted);

// The standard's, without `fitted`.
void ip_jpeg_set_codes(const ip_jpeg_fitted_codes *fitted, ip_jpeg_code *codes);
