#include "shared/tones_16.h"

IP_DEFINE_ROWS_16(levels)
IP_DEFINE_ROWS_16(invert)
IP_DEFINE_ROWS_16(table)
