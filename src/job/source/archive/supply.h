// An archive's bytes, from a file or a pipe. gzip is undone here, since libarchive does not check its checksum.
#pragma once

#include "core/error.h"

#include <stdatomic.h>
#include <sys/types.h>
#include <zlib.h>

enum { IP_SUPPLY_BLOCK = 128 << 10 };

// Set the first five, and zero the rest.
typedef struct ip_supply {
    int descriptor;
    bool is_file; // else a pipe
    uint64_t size;
    ip_bytes head;               // what was read from the pipe already
    const atomic_bool *stops[2]; // either ends the wait for a pipe; optional

    uint64_t offset;
    size_t stride; // of reads, which are short between skips
    bool started, gzipped, inflating;
    const char *failure;
    z_stream inflater;
    uint8_t block[IP_SUPPLY_BLOCK], inflated[IP_SUPPLY_BLOCK];
} ip_supply;

// The next bytes, which last until the next call: 0 at the end, and -1 with `failure`.
ssize_t ip_supply_read(ip_supply *supply, const void **bytes);
// How many bytes it passed; the caller reads the others.
int64_t ip_supply_skip(ip_supply *supply, int64_t count);
// As lseek.
int64_t ip_supply_seek(ip_supply *supply, int64_t offset, int whence);

// Whether the next read would have to wait.
bool ip_supply_is_dry(const ip_supply *supply);
void ip_supply_end(ip_supply *supply);
