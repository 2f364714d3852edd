#include "common/pixel_16.cuh"
#include "shared/tones_16.h"

IP_DEFINE_LAUNCH_16(levels)
IP_DEFINE_LAUNCH_16(invert)
IP_DEFINE_LAUNCH_16(table)
