#pragma once

#include "codec/bytes.h"

// The mean quantiser that the header of a lossy frame gives, from 0 for the finest to 127.
int ip_webp_quantiser(ip_bytes frame);
