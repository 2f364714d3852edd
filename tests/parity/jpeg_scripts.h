// The scans in which libjpeg writes a test file.
#pragma once

#include "parity/jpeg_files.h"

struct jpeg_compress_struct;

void apply_script(struct jpeg_compress_struct *codec, const jpeg_recipe *recipe);
