// What cameras and phones put behind a JPEG's end marker: previews, gain maps, further pictures, video and lists.
#pragma once

#include "codec/codec.h"

// Sets the header's notes and trailer. `index` is the payload of the multi-picture segment in the same file, or empty.
void ip_jpeg_read_attachments(ip_bytes rest, ip_bytes index, ip_header *header);
