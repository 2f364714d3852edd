#include "common/pixel_16.cuh"
#include "depth/depth.h"

IP_DEFINE_LAUNCH_16(depth)
