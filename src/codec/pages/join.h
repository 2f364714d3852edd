// Joins pages that ip_encode made one by one into a TIFF or an animated WebP, which is written as they come.
#pragma once

#include "codec/codec.h"

IP_BEGIN_C

typedef struct ip_joiner ip_joiner;

bool ip_format_joins_pages(ip_format format);

// `loops` is as ip_pages_loops gives it. `is_whole` says that all pages of the input will come, so that what it states
// about them together, such as an ImageJ stack's axes, stays true.
ip_joiner *ip_joiner_open(ip_format format, int loops, bool is_whole, ip_error *error);
void ip_joiner_close(ip_joiner *joiner); // takes NULL

// Takes the next page, and gives the bytes to append to the file. They point into the page, or into the joiner until
// its next call.
bool ip_join_page(ip_joiner *joiner, const ip_encoded *page, int delay, ip_encoded *appended, ip_error *error);

// After at least one page: the last bytes to append, and a few that overwrite the file's first.
bool ip_join_finish(ip_joiner *joiner, ip_bytes *appended, ip_bytes *start, ip_error *error);

IP_END_C
