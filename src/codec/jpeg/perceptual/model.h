// The steps and dead zones of --tune perceptual. The host works them out for both devices.
#pragma once

#include "codec/jpeg/coding.h"
#include "codec/jpeg/perceptual/zones.h"

IP_BEGIN_C

// Sets the tables of a coding that has its sampling and its `perceptual_scale`.
void ip_jpeg_set_perceptual_steps(int channels, ip_jpeg_coding *coding);

void ip_jpeg_set_zones(const ip_jpeg_coding *coding, int component, ip_jpeg_zones *zones);

IP_END_C
