// The system's stb_image, with only its TGA reader. It pads a short file with zeros, so the caller checks first
// that the data is all there.
#pragma once

#include "codec/formats.h"

// Decodes a file of the given size into rows without padding. Free the result with ip_stb_free. NULL on failure.
uint8_t *ip_stb_decode(ip_bytes file, const char *title, ip_shape shape, ip_error *error);
void ip_stb_free(void *samples);
