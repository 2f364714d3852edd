#include "os/digest.h"

#include "os/files.h"

#include <fcntl.h>
#include <libdeflate.h>
#include <unistd.h>

enum { EMPTY_DIGEST = 1 };

uint64_t ip_add_to_digest(uint64_t digest, const void *bytes, size_t size) {
    if (size == 0)
        return digest;
    return (uint64_t)libdeflate_crc32((uint32_t)(digest >> 32), bytes, size) << 32 |
           libdeflate_adler32((uint32_t)digest, bytes, size);
}

uint64_t ip_digest_parts(const ip_bytes *parts, int count) {
    uint64_t digest = EMPTY_DIGEST;
    for (int i = 0; i < count; i++)
        digest = ip_add_to_digest(digest, parts[i].data, parts[i].size);
    return digest;
}

bool ip_digest_file(int folder, const char *name, uint64_t *digest) {
    int file = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    uint8_t block[64 << 10];
    ssize_t size;
    *digest = EMPTY_DIGEST;
    while ((size = read(file, block, sizeof block)) > 0)
        *digest = ip_add_to_digest(*digest, block, (size_t)size);
    ip_close(&file);
    return size == 0;
}
