// The pages of a TIFF and the frames of an animation. A file is walked once, and any thread may then read any page.
#pragma once

#include "codec/codec.h"
#include "os/mapping.h"

IP_BEGIN_C

typedef struct ip_pages ip_pages;

// Walks the file without decoding it. Any other image is one page. `file` must stay until the pages are closed.
// A message names the page that is damaged, here and in reading a page.
ip_pages *ip_pages_open(ip_bytes file, const ip_decode_options *options, ip_error *error);
// The same for a mapped file, of which the walk then keeps little in memory.
ip_pages *ip_pages_open_mapped(const ip_mapping *mapping, const ip_decode_options *options, ip_error *error);
void ip_pages_close(ip_pages *pages); // takes NULL

bool ip_pages_are_plain(const ip_pages *pages); // one picture, which ip_read_header reads as well
int ip_pages_count(const ip_pages *pages);
int ip_pages_loops(const ip_pages *pages);             // how often it plays; 0 for ever
int ip_pages_delay(const ip_pages *pages, int number); // in milliseconds; pages count from 1

// In place of ip_read_header. ip_decode and ip_repack then take the whole file with this header, which has no note on
// the other pages and is valid until they are closed.
//
// A frame is drawn over those before it. ip_decode sees to that in any order, and is fastest when the calls come about
// in the frames' own.
bool ip_read_page_header(ip_pages *pages, int number, const ip_decode_options *options, ip_arena *arena,
                         ip_header *header, ip_error *error);

IP_END_C
