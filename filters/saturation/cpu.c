#include "saturation/saturation.h"
#include "shared/pixel_rows.h"

IP_DEFINE_PIXEL_ROWS(saturation)
