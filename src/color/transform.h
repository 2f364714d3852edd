// Little CMS's transforms, as this folder uses them.
#pragma once

#include "color/profile.h"

#include <lcms2_plugin.h>

// An RGB pixel is a word, as everywhere in this folder, and a gray one is a byte.
typedef struct ip_transform {
    cmsContext context;
    cmsHTRANSFORM handle;
} ip_transform;

// `plugin` is optional. A transform that failed to open needs no closing.
bool ip_transform_open(ip_transform *transform, ip_bytes from, ip_bytes to, int colors, cmsUInt32Number flags,
                       void *plugin, ip_error *error);
void ip_transform_close(ip_transform *transform);

// Converts the 256 grays, and gives the green of each.
void ip_transform_grays(const ip_transform *transform, int colors, uint8_t *levels);

// The corners of the colour cube, then colours all over it. None has alpha.
uint32_t ip_sample_color(uint32_t index);
