#include "depth/depth.h"

IP_DEFINE_ROWS_16(depth)
