// What a TIFF holds beside the pixels of its first page. libtiff passes over most of it, so the directories are read
// here.
#pragma once

#include "codec/codec.h"
#include "codec/metadata/directory.h"

// Adds the metadata and the notes to a header that has its shape and storage. Fails when a later page is cut off.
bool ip_tiff_survey(const ip_directory *first, ip_arena *arena, ip_header *header, ip_error *error);
