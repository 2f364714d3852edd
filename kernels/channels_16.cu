#include "common/pixel_16.cuh"
#include "shared/channels/channels_16.h"

IP_DEFINE_LAUNCH_16(flatten)
IP_DEFINE_LAUNCH_16(flatten_gray)
IP_DEFINE_LAUNCH_16(gray_to_rgb)
IP_DEFINE_LAUNCH_16(drop_alpha)
IP_DEFINE_LAUNCH_16(gray)
