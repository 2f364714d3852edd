// What the encode options come to for a JPEG.
#pragma once

#include "codec/codec.h"
#include "codec/jpeg/coding.h"

IP_BEGIN_C

void ip_jpeg_choose_coding(int channels, const ip_encode_options *options, ip_jpeg_coding *coding);

IP_END_C
