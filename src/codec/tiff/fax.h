// Group 4, the code of ITU-T T.6 for black and white. It gives libtiff's bytes in a fraction of the time.
#pragma once

#include "codec/forms.h"

// One strip, of an image whose form has one bit a pixel. The first colour of the code is white.
bool ip_code_group_4(const ip_image *image, const ip_form *form, ip_arena *arena, ip_bytes *coded, ip_error *error);
