// Collects files, decodes them on the GPU in batches, and holds every result against libjpeg and ip_decode.
#pragma once

#include "gpu/codecs.h"
#include "pipeline/operation.h"

typedef enum jpeg_path { PATH_GPU, PATH_CPU, PATH_EITHER } jpeg_path;

typedef struct jpeg_trial {
    ip_bytes file;
    jpeg_path path;
    ip_header header;
    ip_gpu_decoding decoding;
    char name[160];
} jpeg_trial;

typedef struct jpeg_trials {
    ip_arena arena; // for the files; emptied after each batch
    ip_gpu_queue queue;
    jpeg_trial waiting[IP_MAX_BATCH];
    int count;
    ip_gpu_need need;
    int decoded;
} jpeg_trials;

// Skips the test without a GPU.
jpeg_trials *start_jpeg_trials(void);

// Fails the test, now or later, if the file takes another path or its pixels differ.
void add_jpeg_trial(jpeg_trials *trials, ip_bytes file, jpeg_path path, bool to_gray, const char *format, ...)
    IP_PRINTF(5, 6);

// Returns how many files the GPU decoded.
int finish_jpeg_trials(jpeg_trials *trials);
