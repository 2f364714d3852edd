#include "common/pixel_map.cuh"
#include "parity/centre.h"

IP_DEFINE_PIXEL_LAUNCH(centre)
