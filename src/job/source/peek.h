// A look at an input before its turn.
#pragma once

#include "job/source/inputs.h"

// Enough for the header of nearly every JPEG and PNG.
enum { IP_USUAL_HEAD_BYTES = 96 << 10 };

// At most so many of its first bytes, into the arena.
bool ip_peek_bytes(const ip_input *input, size_t most_bytes, ip_arena *arena, ip_bytes *bytes);

// Reads the header from at most so many bytes. What it points at lies in the arena.
bool ip_peek_header(const ip_input *input, const ip_recipe *recipe, size_t most_bytes, ip_arena *arena,
                    ip_header *header);

// By the first bytes; IP_FORMAT_NONE when they are no image's.
ip_format ip_peek_format(const ip_input *input);
