// The GPU's PNG decoder, from bytes on the host to pixels on the device, on batches of copies of each file.
//
//     bench_gpu_png_decode FILE.png...
#include "core/clock.h"
#include "support/png_decoding_gpu.h"
#include "support/pngs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 5, STREAMS = 16, BATCH = 8 };

static void succeed(bool succeeded, const ip_error *error) {
    if (!succeeded) {
        fprintf(stderr, "bench_gpu_png_decode: %s\n", error->message);
        exit(EXIT_FAILURE);
    }
}

// The mean time of a batch, with each stream fed by its own thread.
static double seconds_a_batch(png_gpu_files *batches, int streams) {
    double start = ip_now();
#pragma omp parallel for num_threads(streams)
    for (int stream = 0; stream < streams; stream++) {
        ip_error error;
        for (int round = 0; round < ROUNDS; round++)
            succeed(png_gpu_decode(&batches[stream], &error), &error);
    }
    return (ip_now() - start) / (ROUNDS * streams);
}

static void check_pixels(png_gpu_files *batch, int index, const ip_image *expected, ip_arena *arena) {
    ip_image image;
    ip_error error = {IP_ERROR_DEVICE, "the GPU's pixels are not libpng's"};
    succeed(!batch->outcomes[index].decoder_rejected && png_gpu_fetch(batch, index, arena, &image, &error) &&
                same_samples(&image, expected),
            &error);
}

static void measure(const char *path, ip_arena *arena) {
    static png_gpu_files batches[STREAMS];
    ip_bytes copies[BATCH] = {whole_file(path, arena)};
    for (int i = 1; i < BATCH; i++)
        copies[i] = copies[0];
    ip_image expected;
    ip_error error = {IP_ERROR_INPUT, "libpng refuses the file"};
    succeed(reference_png_decode(copies[0], arena, &expected), &error);
    for (int stream = 0; stream < STREAMS; stream++)
        succeed(png_gpu_open(&batches[stream], copies, BATCH, &error), &error);
    seconds_a_batch(batches, STREAMS);

    double alone = seconds_a_batch(batches, 1), rate = BATCH / seconds_a_batch(batches, STREAMS);
    printf("%-28s %12.2f %12.0f %14.1f\n", basename(path), 1e3 * alone, rate,
           1e-9 * rate * ip_row_bytes(expected.shape) * expected.shape.height);
    for (int stream = 0; stream < STREAMS; stream++) {
        check_pixels(&batches[stream], stream % BATCH, &expected, arena);
        png_gpu_close(&batches[stream]);
    }
}

int main(int count, char **arguments) {
    printf("batches of %d                     1 stream   %d streams\n"
           "                               ms a batch     images/s GB/s of pixels\n",
           BATCH, STREAMS);
    for (int i = 1; i < count; i++) {
        ip_arena arena = {0};
        measure(arguments[i], &arena);
        ip_arena_free(&arena);
    }
    return EXIT_SUCCESS;
}
