#include "contrast/contrast.h"
#include "shared/pixel_rows.h"

IP_DEFINE_PIXEL_ROWS(contrast)
