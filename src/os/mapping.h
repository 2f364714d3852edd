// A range of a file as memory, of which only the parts in use need be resident.
#pragma once

#include "core/portable.h"

// Zeroed, it is closed.
typedef struct ip_mapping {
    ip_bytes bytes; // IP_READ_SLACK more may be read
    void *start;
    size_t size;
    int descriptor;
    uint64_t end; // in the file
} ip_mapping;

// False where the file system or the address space does not allow it.
bool ip_mapping_open(ip_mapping *mapping, int descriptor, uint64_t offset, size_t size);

// Reading what a file has lost since would end the process, so ask this first.
bool ip_mapping_is_whole(const ip_mapping *mapping);

// Takes what has been read out of the process's memory. It comes back when it is read again.
void ip_mapping_shed(const ip_mapping *mapping);

void ip_mapping_close(ip_mapping *mapping);
