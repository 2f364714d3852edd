// What tells a file's bytes in a journal: a CRC-32 in the high half and an Adler-32 in the low one.
#pragma once

#include "core/portable.h"

uint64_t ip_add_to_digest(uint64_t digest, const void *bytes, size_t size);
uint64_t ip_digest_parts(const ip_bytes *parts, int count);

// A failure leaves errno.
bool ip_digest_file(int folder, const char *name, uint64_t *digest);
