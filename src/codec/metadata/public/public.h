// `--metadata public`: what `all` carries, less location, serial numbers and maker notes.
#pragma once

#include "codec/codec.h"

// Makes an input's metadata into what may be published of it. What cannot be checked goes too, with a note.
bool ip_make_metadata_public(ip_metadata *metadata, ip_arena *arena, uint32_t *notes, ip_error *error);
