// Collects files, decodes them on the GPU in batches, and holds every result against a library's and ip_decode's.
#pragma once

#include "gpu/codecs.h"
#include "pipeline/operation.h"

typedef enum decoder_path { PATH_GPU, PATH_CPU, PATH_EITHER } decoder_path;

typedef struct decoder_trial {
    ip_bytes file;
    decoder_path path;
    ip_header header;
    ip_gpu_decoding decoding;
    char name[160];
} decoder_trial;

// False when the library finds fault with the file.
typedef bool reference_decoder(ip_bytes file, ip_arena *arena, ip_image *image);

typedef struct decoder_trials {
    const ip_gpu_decoder *decoder;
    reference_decoder *reference;
    ip_arena arena; // for the files; emptied after each batch
    ip_gpu_queue queue;
    decoder_trial waiting[IP_MAX_BATCH];
    int count;
    ip_gpu_need need;
    int decoded;
} decoder_trials;

// Skips the test without a GPU.
decoder_trials *start_trials(const ip_gpu_decoder *decoder, reference_decoder *reference);

// Fails the test, now or later, if the file takes another path or its pixels differ.
void add_trial(decoder_trials *trials, ip_bytes file, decoder_path path, bool to_gray, const char *format, ...)
    IP_PRINTF(5, 6);

// Returns how many files the GPU decoded.
int finish_trials(decoder_trials *trials);
