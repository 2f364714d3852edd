#include "common/pixel_map.cuh"
#include "saturation/saturation.h"

IP_DEFINE_PIXEL_LAUNCH(saturation)
