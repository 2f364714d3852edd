// --sheet: one picture of the first dropped inputs, each duplicate to the right of the one that was kept.
#pragma once

#include "job/setup/setup.h"

enum { IP_SHEET_PAIRS = 100 };

// Zeroed, it is empty.
typedef struct ip_sheet {
    const char *paths[2 * IP_SHEET_PAIRS]; // the kept one or NULL, then the dropped one
    size_t count;
    ip_arena arena;
} ip_sheet;

bool ip_sheet_add(ip_sheet *sheet, const char *dropped, const char *kept, ip_error *error);

// Reads those inputs again.
bool ip_sheet_save(ip_sheet *sheet, const ip_setup *setup, ip_error *error);
