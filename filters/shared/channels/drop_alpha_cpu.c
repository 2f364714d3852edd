#include "shared/channels/drop_alpha.h"
#include "shared/pixel_rows.h"

IP_DEFINE_PIXEL_ROWS(drop_alpha)
