#include "support/file_bytes.h"

#include "codec/bytes.h"

#include <stdio.h>
#include <stdlib.h>

ip_bytes joined_file(ip_encoded parts, ip_arena *arena) {
    size_t size = ip_encoded_size(&parts);
    uint8_t *start = ip_arena_take(arena, size);
    ip_put_bytes(ip_put_bytes(ip_put_bytes(start, parts.head), parts.body), parts.tail);
    return (ip_bytes){start, size};
}

ip_bytes whole_file(const char *path, ip_arena *arena) {
    FILE *file = fopen(path, "rb");
    if (!file || fseek(file, 0, SEEK_END) != 0) {
        perror(path);
        exit(EXIT_FAILURE);
    }
    size_t size = (size_t)ftell(file);
    uint8_t *data = ip_arena_take(arena, size);
    size = fseek(file, 0, SEEK_SET) == 0 ? fread(data, 1, size, file) : 0;
    fclose(file);
    return (ip_bytes){data, size};
}
