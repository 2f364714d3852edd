#include "parity/centre.h"
#include "shared/pixel_rows.h"

IP_DEFINE_PIXEL_ROWS(centre)
