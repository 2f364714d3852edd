// One core's JPEG speeds with each instruction set. The baseline one is libjpeg-turbo, with its own vector code.
//
//     bench_jpeg_on_one_core [--optimize | --perceptual] FILE.jpg...
//
// It decodes each file whole, encodes its pixels at quality 90 and 4:2:0, and checks that all agree.
#include "support/file_bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { ROUNDS = 5 };

typedef struct seconds {
    double decode, encode;
} seconds;

static void require(bool holds, const char *message) {
    if (!holds) {
        fprintf(stderr, "bench_jpeg_on_one_core: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static ip_bytes recode(ip_bytes file, ip_encode_options encoding, ip_arena *arena, ip_shape *shape, seconds *best) {
    ip_decode_options decoding = {.max_pixels = UINT32_MAX, .isa = encoding.isa};
    ip_header header;
    ip_image image;
    ip_encoded encoded;
    ip_error error;
    double start = thread_seconds();
    require(ip_read_header(file, &decoding, arena, &header, &error) &&
                ip_image_allocate(&image, header.shape, arena, &error) &&
                ip_decode(file, &decoding, arena, &header, &image, &error),
            error.message);
    double middle = thread_seconds();
    require(ip_encode(&image, &(ip_metadata){0}, &encoding, arena, &encoded, &error), error.message);
    double end = thread_seconds();
    best->decode = middle - start < best->decode ? middle - start : best->decode;
    best->encode = end - middle < best->encode ? end - middle : best->encode;
    *shape = image.shape;
    return joined_file(encoded, arena);
}

// Adds each instruction set's best times to its totals, and returns the number of pixels.
static double time_file(const char *path, ip_encode_options encoding, seconds *totals) {
    ip_arena kept = {0}, arena = {0};
    ip_shape shape;
    ip_bytes file = whole_file(path, &kept), expected = recode(file, encoding, &kept, &shape, &(seconds){0});
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++) {
        encoding.isa = isa;
        seconds best = {1e9, 1e9};
        for (int round = 0; round < ROUNDS; round++) {
            ip_arena_reset(&arena);
            ip_bytes actual = recode(file, encoding, &arena, &shape, &best);
            require(actual.size == expected.size && memcmp(actual.data, expected.data, actual.size) == 0,
                    "a result differs from libjpeg-turbo's");
        }
        totals[isa].decode += best.decode;
        totals[isa].encode += best.encode;
    }
    ip_arena_free(&kept);
    ip_arena_free(&arena);
    return (double)shape.width * shape.height;
}

int main(int count, char **arguments) {
    ip_encode_options encoding = {.format = IP_FORMAT_JPEG, .quality = IP_DEFAULT_QUALITY, .isa = IP_ISA_BASELINE};
    encoding.perceptual = count > 1 && strcmp(arguments[1], "--perceptual") == 0;
    encoding.optimize = encoding.perceptual || (count > 1 && strcmp(arguments[1], "--optimize") == 0);
    int first = encoding.optimize ? 2 : 1;
    require(count > first, "name some JPEG files");
    seconds totals[IP_ISA_COUNT] = {{0}};
    double megapixels = 0;
    for (int i = first; i < count; i++)
        megapixels += time_file(arguments[i], encoding, totals) / 1e6;
    printf("| Codec | Decoding, Mpixels/s | Encoding, Mpixels/s |\n| --- | --- | --- |\n");
    for (ip_isa isa = IP_ISA_BASELINE; isa <= ip_isa_detect(); isa++)
        printf("| %s | %.0f | %.0f |\n", isa == IP_ISA_BASELINE ? "libjpeg-turbo" : ip_isa_name(isa),
               megapixels / totals[isa].decode, megapixels / totals[isa].encode);
    return 0;
}
