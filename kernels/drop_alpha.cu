#include "common/pixel_map.cuh"
#include "shared/channels/drop_alpha.h"

IP_DEFINE_PIXEL_LAUNCH(drop_alpha)
