// Running the GPU's PNG decoder on a batch, the way the executor does.
#pragma once

#include "gpu/codecs.h"
#include "pipeline/operation.h"

typedef struct png_gpu_files {
    ip_gpu_queue queue;
    ip_arena arena;
    int count;
    ip_bytes files[IP_MAX_BATCH]; // in pinned memory
    ip_gpu_decoding decodings[IP_MAX_BATCH];
    ip_gpu_outcome *outcomes;        // in pinned memory
    size_t device_used, pinned_used; // before the decoder takes its scratch
} png_gpu_files;

bool png_gpu_accepts(ip_bytes file);

// Opens a queue with exactly the memory that the decoder asks for. It must accept every file.
bool png_gpu_open(png_gpu_files *batch, const ip_bytes *files, int count, ip_error *error);
void png_gpu_close(png_gpu_files *batch);

// Parses, uploads and decodes, and waits for the outcomes. May be repeated.
bool png_gpu_decode(png_gpu_files *batch, ip_error *error);
bool png_gpu_fetch(png_gpu_files *batch, int index, ip_arena *arena, ip_image *image, ip_error *error);
