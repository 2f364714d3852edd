// The GPU's PNG encoder, from pixels on the device to bytes on the host, on batches of copies of each file.
//
//     bench_gpu_png_encode FILE.png...
#include "core/clock.h"
#include "support/png_encoding_gpu.h"
#include "support/pngs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 15, MOST_STREAMS = 4 };

static void succeed(bool succeeded, const ip_error *error) {
    if (!succeeded) {
        fprintf(stderr, "bench_gpu_png_encode: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

// The mean time of a batch, with each stream fed by its own thread.
static double seconds_a_batch(png_gpu_batch *batches, int streams, bool download) {
    double start = ip_now();
#pragma omp parallel for num_threads(streams)
    for (int stream = 0; stream < streams; stream++) {
        ip_error error;
        for (int round = 0; round < ROUNDS; round++)
            succeed(png_gpu_encode(&batches[stream], &error) &&
                        (!download || png_gpu_download(&batches[stream], &error)),
                    &error);
    }
    return (ip_now() - start) / (ROUNDS * streams);
}

static void check_bodies(const png_gpu_batch *batch, ip_bytes expected) {
    ip_error error = {IP_ERROR_DEVICE, "the GPU's bytes are not the CPU's"};
    for (int i = 0; i < batch->count; i++)
        succeed(batch->outcomes[i].body_size == expected.size &&
                    !memcmp(batch->bodies[i], expected.data, expected.size),
                &error);
}

static void measure(const char *name, const ip_image *image, int count, ip_bytes expected) {
    static png_gpu_batch batches[MOST_STREAMS];
    ip_image copies[IP_MAX_BATCH];
    ip_error error;
    for (int i = 0; i < count; i++)
        copies[i] = *image;
    for (int stream = 0; stream < MOST_STREAMS; stream++)
        succeed(png_gpu_load(&batches[stream], copies, count, &error), &error);
    seconds_a_batch(batches, MOST_STREAMS, true);

    double gigabytes = 1e-9 * count * ip_row_bytes(image->shape) * image->shape.height;
    printf("%-28s %5d", name, count);
    for (int download = 1; download >= 0; download--)
        for (int streams = 1; streams <= MOST_STREAMS; streams *= MOST_STREAMS)
            printf(" %10.1f", gigabytes / seconds_a_batch(batches, streams, download));
    printf("\n");
    for (int stream = 0; stream < MOST_STREAMS; stream++) {
        check_bodies(&batches[stream], expected);
        ip_gpu_queue_close(&batches[stream].queue);
    }
}

int main(int count, char **arguments) {
    printf("GB/s of pixels                            to the host       on the device\n"
           "                             batch   1 stream  4 streams   1 stream  4 streams\n");
    for (int i = 1; i < count; i++) {
        ip_arena arena = {0};
        ip_image image;
        ip_encoded on_cpu;
        ip_error error = {IP_ERROR_INPUT, "libpng refuses the file"};
        ip_encode_options options = {.png_level = IP_PNG_FAST, .isa = ip_isa_detect(), .threads = 1};
        succeed(reference_png_decode(whole_file(arguments[i], &arena), &arena, &image) &&
                    ip_png_encode(&image, &(ip_metadata){0}, &options, &arena, &on_cpu, &error),
                &error);
        for (int batch = 4; batch <= 32; batch *= 8)
            measure(basename(arguments[i]), &image, batch, on_cpu.body);
        ip_arena_free(&arena);
    }
    return EXIT_SUCCESS;
}
