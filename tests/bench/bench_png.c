// One core's PNG speeds and sizes beside libpng's, for each file and summed.
//
//     bench_png FILE.png...
//
// Decoding is timed on the files as they are. IMGPIPE_ISA caps the instruction set.
#include "support/pngs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { OURS_ROUNDS = 15, LIBPNG_ROUNDS = 3 };

typedef struct subject {
    ip_bytes file;
    ip_image pixels, decoded;
    ip_encoded fast;
    ip_bytes level_1;
    ip_isa isa;
} subject;

typedef enum column {
    PIXEL_BYTES,
    DECODE,
    LIBPNG_DECODE,
    ENCODE,
    LIBPNG_ENCODE,
    SIZE,
    LEVEL_1,
    LEVEL_6,
    COLUMNS
} column;

static void require(bool holds, const char *message) {
    if (!holds) {
        fprintf(stderr, "bench_png: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void decode(subject *self, ip_arena *arena) {
    ip_decode_options options = {.max_pixels = UINT64_MAX, .isa = self->isa};
    ip_header header;
    ip_error error;
    require(ip_png_read_header(self->file, &options, arena, &header, &error) &&
                ip_image_allocate(&self->decoded, header.shape, arena, &error) &&
                ip_png_decode(self->file, &options, arena, &header, &self->decoded, &error),
            error.message);
}

static void decode_with_libpng(subject *self, ip_arena *arena) {
    require(reference_png_decode(self->file, arena, &self->decoded), "libpng refuses the file");
}

static void encode(subject *self, ip_arena *arena) {
    ip_encode_options options = {.png_level = IP_PNG_FAST, .isa = self->isa, .threads = 1};
    ip_error error;
    require(ip_png_encode(&self->pixels, &(ip_metadata){0}, &options, arena, &self->fast, &error), error.message);
}

static void encode_with_libpng(subject *self, ip_arena *arena) {
    self->level_1 = reference_png_encode(&self->pixels, 1, ALL_PNG_FILTERS, arena);
}

static double thread_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

// The last result stays in the arena.
static double best_time(void (*step)(subject *, ip_arena *), subject *self, int rounds, ip_arena *arena) {
    double best = 1e9;
    for (int round = 0; round < rounds; round++) {
        ip_arena_reset(arena);
        double start = thread_seconds();
        step(self, arena);
        double seconds = thread_seconds() - start;
        best = seconds < best ? seconds : best;
    }
    return best;
}

static void measure(const char *path, ip_isa isa, double *row) {
    ip_arena kept = {0}, scratch = {0};
    subject self = {.file = whole_file(path, &kept), .isa = isa};
    require(reference_png_decode(self.file, &kept, &self.pixels), "libpng refuses the file");
    row[PIXEL_BYTES] = (double)ip_row_bytes(self.pixels.shape) * self.pixels.shape.height;
    row[LEVEL_6] = (double)reference_png_encode(&self.pixels, 6, ALL_PNG_FILTERS, &scratch).size;
    row[LIBPNG_ENCODE] = best_time(encode_with_libpng, &self, LIBPNG_ROUNDS, &scratch);
    row[LEVEL_1] = (double)self.level_1.size;
    row[LIBPNG_DECODE] = best_time(decode_with_libpng, &self, LIBPNG_ROUNDS, &scratch);
    row[DECODE] = best_time(decode, &self, OURS_ROUNDS, &scratch);
    require(same_samples(&self.decoded, &self.pixels), "the decoded pixels are wrong");
    row[ENCODE] = best_time(encode, &self, OURS_ROUNDS, &scratch);
    self.file = joined_file(self.fast, &kept);
    row[SIZE] = (double)self.file.size;
    decode_with_libpng(&self, &scratch);
    require(same_samples(&self.decoded, &self.pixels), "the encoded pixels are wrong");
    ip_arena_free(&kept);
    ip_arena_free(&scratch);
}

static void print_row(const char *name, const double *row) {
    double megabytes = row[PIXEL_BYTES] / 1e6;
    printf("%-28s %8.0f %7.0f %5.2fx %8.0f %7.1f %5.1fx %9.0f %8.3f %8.3f\n", name, megabytes / row[DECODE],
           megabytes / row[LIBPNG_DECODE], row[LIBPNG_DECODE] / row[DECODE], megabytes / row[ENCODE],
           megabytes / row[LIBPNG_ENCODE], row[LIBPNG_ENCODE] / row[ENCODE], row[SIZE], row[SIZE] / row[LEVEL_1],
           row[SIZE] / row[LEVEL_6]);
}

int main(int count, char **arguments) {
    ip_isa isa;
    ip_error error;
    require(count > 1, "name some PNG files");
    require(ip_isa_choose(&isa, &error), error.message);
    printf("MB/s of pixels, %-12s   decode  libpng          encode level 1            bytes /level 1 /level 6\n",
           ip_isa_name(isa));
    double sum[COLUMNS] = {0};
    for (int i = 1; i < count; i++) {
        double row[COLUMNS];
        measure(arguments[i], isa, row);
        print_row(basename(arguments[i]), row);
        for (column field = 0; field < COLUMNS; field++)
            sum[field] += row[field];
    }
    print_row("sum", sum);
    return EXIT_SUCCESS;
}
