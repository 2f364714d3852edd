// One block from its pixels in plain C, for the files that libjpeg-turbo writes: it takes no dead zones, but it takes
// coefficients.
#pragma once

#include "codec/jpeg/perceptual/model.h"
#include "core/image.h"

// The block at this column and row of a component, which reaches into the picture. `values` come row by row.
void ip_jpeg_perceptual_block(const ip_image *image, const ip_jpeg_coding *coding, const ip_jpeg_zones *zones,
                              int component, int column, int row, int16_t *values);
