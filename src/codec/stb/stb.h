// The system's stb_image, with only its GIF, TGA and PSD readers. It pads a short file with zeros, so each format here
// checks first that the data is all there.
#pragma once

#include "codec/formats.h"

// Decodes a file of the given size into rows without padding, of native 16-bit samples if `wide`. Free the result with
// ip_stb_free. NULL on failure.
void *ip_stb_decode(ip_bytes file, const char *title, ip_shape shape, bool wide, ip_error *error);
void ip_stb_free(void *samples);
