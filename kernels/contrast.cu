#include "common/pixel_map.cuh"
#include "contrast/contrast.h"

IP_DEFINE_PIXEL_LAUNCH(contrast)
