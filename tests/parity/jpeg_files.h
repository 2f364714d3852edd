// Making, damaging and decoding JPEG files with libjpeg itself.
#pragma once

#include "codec/jpeg/frame.h"
#include "support/random.h"

typedef enum jpeg_sampling {
    SAMPLING_GRAY,
    SAMPLING_444,
    SAMPLING_422,
    SAMPLING_420,
    SAMPLING_440,
    SAMPLING_411,
    SAMPLING_COMMON_COUNT,
    SAMPLING_RGB = SAMPLING_COMMON_COUNT,
    SAMPLING_GRAY_2X2,
    SAMPLING_TALL_444, // this and the next have the MCUs that FFmpeg writes
    SAMPLING_TALL_422,
    SAMPLING_COUNT,
    SAMPLING_410 = SAMPLING_COUNT, // not for the GPU
} jpeg_sampling;

typedef enum jpeg_codes { CODES_BY_KIND, CODES_SHARED, CODES_BY_COMPONENT } jpeg_codes;

typedef enum jpeg_script {
    SCRIPT_ONE_SCAN,
    SCRIPT_LIBJPEG,
    SCRIPT_MOZJPEG,
    SCRIPT_RANDOM,     // any progression that leaves nothing to smooth
    SCRIPT_SEQUENTIAL, // in several scans, if there are several components
    SCRIPT_COUNT,
    SCRIPT_UNFINISHED = SCRIPT_COUNT, // libjpeg smooths its blocks
} jpeg_script;

typedef struct jpeg_recipe {
    int width, height;
    test_content content;
    jpeg_sampling sampling;
    int quality;
    int restart_interval;
    jpeg_codes codes;
    bool long_codes; // of 11 to 16 bits for all symbols, unless they are optimised
    bool optimised, wide_quantisers;
    jpeg_script script;
    uint32_t script_seed;
} jpeg_recipe;

jpeg_recipe random_jpeg_recipe(test_random *random, int longest_side);

// The same, with any script of several scans.
jpeg_recipe random_script_recipe(test_random *random, int longest_side);

// The recipe's size and content are the image's here.
ip_bytes compress_jpeg(const ip_image *image, const jpeg_recipe *recipe, ip_arena *arena);
ip_bytes make_jpeg(test_random *random, const jpeg_recipe *recipe, ip_arena *arena);

// False when libjpeg fails, or warns of anything in the entropy-coded data.
bool decompress_jpeg(ip_bytes file, ip_arena *arena, ip_image *image);

// Fails the test unless imgpipe's own parser takes the headers.
ip_jpeg_frame frame_of(ip_bytes file);

// A copy in which `inserted` stands for the `removed` bytes at `offset`.
ip_bytes splice_bytes(ip_bytes file, size_t offset, size_t removed, ip_bytes inserted, ip_arena *arena);

// A copy with a few changes at offsets from `begin` to before `end`.
ip_bytes mutate_bytes(test_random *random, ip_bytes file, size_t begin, size_t end, ip_arena *arena);
