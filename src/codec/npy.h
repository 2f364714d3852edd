// The header of NumPy's .npy files.
#pragma once

#include "core/image.h"

IP_BEGIN_C

// Every header has this size, so a stack's can be rewritten once its length is known.
enum { IP_NPY_HEADER_SIZE = 128 };

// For `count` images along a leading axis, each (H, W, C), or (C, H, W) when it is planar.
void ip_npy_write_stack_header(ip_shape shape, uint64_t count, uint8_t header[IP_NPY_HEADER_SIZE]);

IP_END_C
