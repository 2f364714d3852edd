// A file's bytes in one piece.
#pragma once

#include "codec/codec.h"

IP_BEGIN_C

ip_bytes joined_file(ip_encoded parts, ip_arena *arena);

// Ends the program when the file cannot be opened.
ip_bytes whole_file(const char *path, ip_arena *arena);

IP_END_C
