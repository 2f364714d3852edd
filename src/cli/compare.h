// The parts of `imgpipe compare`.
#pragma once

#include <imgpipe.h>

// Paths below two folders. One of them is NULL for a picture that has no counterpart.
typedef struct file_pair {
    char *names[2];
} file_pair;

typedef struct pair_list {
    file_pair *pairs;
    size_t count;
} pair_list;

// Pairs the pictures by path, and those left over by path without the suffix. False after a message.
bool pair_folders(const char *const folders[2], pair_list *list);
void free_pairs(pair_list *list);

typedef struct difference {
    uint64_t pixels, differing_pixels;
    uint64_t samples, squared_error;
    int largest;
} difference;

// For 8-bit images of one size. Gray counts as RGB and missing alpha as opaque, where the other image has them.
difference measure_difference(const imgpipe_image *a, const imgpipe_image *b);

// A pale copy of `a` on which the differing pixels are orange to red, by how much they differ. Free its pixels.
imgpipe_image draw_difference(const imgpipe_image *a, const imgpipe_image *b, int largest);

typedef struct file_content {
    char *data;
    size_t size;
} file_content;

// These set errno when they fail. A file is written whole or not at all, with any folders that it needs.
bool read_whole_file(const char *path, file_content *content);
bool write_whole_file(const char *path, const void *data, size_t size);
