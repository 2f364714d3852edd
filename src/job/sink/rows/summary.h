// --summary: the closing summary as JSON.
#pragma once

#include "job/sink/rows/rows.h"

bool ip_save_summary(const ip_rows *rows, ip_error *error);
