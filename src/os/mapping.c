#include "os/mapping.h"

#include "core/arena.h"
#include "os/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool ip_mapping_open(ip_mapping *mapping, int descriptor, uint64_t offset, size_t size) {
    size_t lead = offset % (size_t)sysconf(_SC_PAGESIZE), room = lead + size + IP_READ_SLACK;
    // The file lies over zeros, which supply the slack where it ends with a page.
    uint8_t *start = mmap(NULL, room, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return false;
    *mapping = (ip_mapping){{start + lead, size}, start, room, fcntl(descriptor, F_DUPFD_CLOEXEC, 0), offset + size};
    if (ip_mapping_is_whole(mapping) &&
        mmap(start, lead + size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, (off_t)(offset - lead)) != MAP_FAILED)
        return true;
    ip_mapping_close(mapping);
    return false;
}

bool ip_mapping_is_whole(const ip_mapping *mapping) {
    struct stat status;
    return !mapping->start || (fstat(mapping->descriptor, &status) == 0 && (uint64_t)status.st_size >= mapping->end);
}

void ip_mapping_shed(const ip_mapping *mapping) {
    if (mapping->start)
        madvise(mapping->start, mapping->size, MADV_DONTNEED);
}

void ip_mapping_close(ip_mapping *mapping) {
    if (!mapping->start)
        return;
    munmap(mapping->start, mapping->size);
    ip_close(&mapping->descriptor);
    *mapping = (ip_mapping){0};
}
