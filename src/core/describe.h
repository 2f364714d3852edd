// Shapes in words.
#pragma once

#include "core/image.h"
#include "core/text.h"

// Such as "224x224 RGB f16 planar".
void ip_describe_shape(ip_shape shape, ip_text *text);
