// Maps that change the number of channels.
#include "common/pixel_map.cuh"
#include "shared/channels/channels.h"

IP_DEFINE_PIXEL_LAUNCH(flatten)
IP_DEFINE_PIXEL_LAUNCH(flatten_gray)
IP_DEFINE_PIXEL_LAUNCH(gray_to_rgb)
