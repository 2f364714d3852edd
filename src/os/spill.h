// A temporary file without a name, for bytes that outgrow their memory. It is made when they first do.
#pragma once

#include "core/error.h"

// Set the folder, and zero the rest.
typedef struct ip_spill_file {
    const char *folder; // NULL: TMPDIR or /tmp
    bool is_open;
    int descriptor;
} ip_spill_file;

// Does nothing for one that is open. Fails with IP_ERROR_OUTPUT.
bool ip_spill_open(ip_spill_file *file, ip_error *error);

// From errno. Always false.
bool ip_spill_fail_writing(const ip_spill_file *file, ip_error *error);

// It may be opened again, and is then empty.
void ip_spill_close(ip_spill_file *file);
