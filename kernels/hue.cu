#include "common/pixel_map.cuh"
#include "hue/hue.h"

IP_DEFINE_PIXEL_LAUNCH(hue)
