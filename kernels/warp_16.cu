#include "affine/warp_16.h"
#include "common/pixel_16.cuh"

IP_DEFINE_LAUNCH_16(warp_nearest)
IP_DEFINE_LAUNCH_16(warp_bilinear)
IP_DEFINE_LAUNCH_16(warp_bicubic)
