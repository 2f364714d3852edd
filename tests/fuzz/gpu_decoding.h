#pragma once

#include "fuzz/fuzz.h"
#include "gpu/codecs.h"

// Runs a GPU decoder's kernels in the emulator. What they do not reject must be what the CPU decodes, pixel for pixel.
void fuzz_gpu_decoding(const ip_gpu_decoder *decoder, ip_bytes file, ip_arena *arena);
