// Pillow's filters and the arithmetic that turns them into whole-number weights.
#pragma once

#include "resize/resize.h"

// The source pixels from `first` on, `count` of them, that the wanted target pixels read.
typedef struct ip_span {
    int first, count;
} ip_span;

ip_span ip_filter_span(ip_filter filter, ip_resize_axis axis);

// The bytes of an ip_resize_pass with its table.
size_t ip_pass_size(ip_filter filter, ip_resize_axis axis);

// Fills zeroed memory of that size. The source starts at pixel `origin`. False when `arena` is exhausted.
bool ip_fill_pass(ip_resize_pass *pass, ip_filter filter, ip_resize_axis axis, int origin, bool along_rows,
                  ip_arena *arena);
