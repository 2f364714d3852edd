// One output of an input with several pages, which grows as they come in order: in memory, and beyond a limit in a
// temporary file.
#pragma once

#include "codec/pages/join.h"
#include "job/journal/record.h"
#include "job/sink/payload.h"
#include "os/spill.h"

// Set the first group, and zero the rest.
typedef struct ip_volume {
    ip_format format;  // IP_FORMAT_NONE takes bytes as they are
    ip_joiner *joiner; // that it takes over, for a format that has one
    size_t most_memory;
    ip_spill_file spill; // only its folder

    size_t pages;
    ip_shape shape; // of the first
    ip_text held;   // until there is a file
    uint64_t file_size;
} ip_volume;

// Whether each page stays a file of its own. They then lie one behind the other.
static inline bool ip_volume_is_numbered(const ip_volume *volume) {
    return volume->format && !volume->joiner && !ip_format_is_array(volume->format);
}

// IP_ERROR_INPUT for a page that does not fit the others.
bool ip_volume_add(ip_volume *volume, ip_record *page, const ip_encoded *bytes, int delay, ip_error *error);

// After at least one page. The bytes last as long as the volume.
bool ip_volume_finish(ip_volume *volume, ip_payload *bytes, ip_error *error);

// Adds bytes that are no page, to a volume without a format.
bool ip_volume_append(ip_volume *volume, const ip_payload *bytes, ip_error *error);

void ip_volume_free(ip_volume *volume);
