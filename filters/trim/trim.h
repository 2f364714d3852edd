#pragma once

#include "pipeline/stage.h"

IP_BEGIN_C

// The measurement: how far the content reaches towards each edge, counted from the opposite one. Parts combine by their
// maximum, and zeros say that there is no content.
enum { IP_REACH_LEFT, IP_REACH_UP, IP_REACH_RIGHT, IP_REACH_DOWN, IP_REACH_WORDS };

// The constants.
typedef struct ip_border {
    int tolerance;
} ip_border;

IP_DECLARE_VARIANTS(ip_cpu_rows, ip_content_rows);
ip_gpu_launcher ip_content_launch;

IP_END_C
