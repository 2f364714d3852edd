// What the loops that a folder job is held against have in common. Any failure ends the process.
#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <unistd.h>

enum { READ_SIZE = 1 << 20 };

static inline void check(bool succeeded, const char *name) {
    if (succeeded)
        return;
    perror(name);
    _exit(1);
}

static inline void read_input(int folder, const char *name, char *buffer) {
    int file = openat(folder, name, O_RDONLY);
    check(file >= 0, name);
    ssize_t size;
    do
        size = read(file, buffer, READ_SIZE);
    while (size == READ_SIZE);
    check(size >= 0 && close(file) == 0, name);
}

static inline int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}
