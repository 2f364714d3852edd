#include "affine/warp_16.h"

IP_DEFINE_ROWS_16(warp_nearest)
IP_DEFINE_ROWS_16(warp_bilinear)
IP_DEFINE_ROWS_16(warp_bicubic)
