// The example tables of ITU-T T.81, annex K, which are libjpeg's defaults.
#pragma once

#include "core/portable.h"

IP_BEGIN_C

// The 64 steps of quality 50, in zigzag order.
const uint8_t *ip_jpeg_standard_steps(bool chroma);

// As a DHT segment holds it: the number of codes of each length from 1 to 16, then their symbols.
ip_bytes ip_jpeg_standard_huffman(bool chroma, bool ac);

IP_END_C
