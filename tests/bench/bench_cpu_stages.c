// imgpipe's half of cpu_stages.py, which starts it and adds the peers.
//
//     bench_cpu_stages WIDTH HEIGHT CHANNELS
//
// Standard input brings the pixels, and then lines of "RUNS THREADS PIPELINE". The answer to each is the seconds of the
// fastest run, planning included, and the CRC-32 of the result.
#include "core/clock.h"
#include "cpu/executor.h"
#include "work/recipe.h"

#include <libdeflate.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void require(bool holds, const char *message) {
    if (!holds) {
        fprintf(stderr, "bench_cpu_stages: %s\n", message);
        exit(EXIT_FAILURE);
    }
}

static uint32_t checksum(const ip_image *image) {
    uint32_t crc = 0;
    for (int y = 0; y < ip_row_count(image->shape); y++)
        crc = libdeflate_crc32(crc, ip_row(image, y), (size_t)ip_row_bytes(image->shape));
    return crc;
}

static void answer(char *request, const ip_image *source, ip_arena *arena) {
    long runs = strtol(request, &request, 10);
    ip_cpu_options options = {.threads = (int)strtol(request, &request, 10)};
    ip_error error;
    ip_pipeline *pipeline = ip_pipeline_parse(request, &error);
    require(pipeline && ip_isa_choose(&options.isa, &error), error.message);
    ip_recipe recipe = ip_default_recipe(pipeline);
    ip_image target = *source;
    double fastest = INFINITY;
    for (long run = 0; run < runs; run++) {
        ip_arena_reset(arena);
        ip_plan plan;
        double start = ip_now();
        require(ip_recipe_plan(&recipe, (ip_plan_key){source->shape, 1, false}, arena, &plan, &error) &&
                    ip_cpu_run(&plan, source, &options, arena, &target, NULL, &error),
                error.message);
        fastest = fmin(fastest, ip_now() - start);
    }
    printf("%.9f %u\n", fastest, checksum(&target));
    fflush(stdout);
    ip_pipeline_free(pipeline);
}

int main(int argc, char **argv) {
    require(argc == 4, "run tests/bench/cpu_stages.py, which starts this program");
    int numbers[3];
    for (int i = 0; i < 3; i++)
        numbers[i] = (int)strtol(argv[i + 1], NULL, 10);
    ip_arena pixels = {0}, work = {0};
    ip_image source;
    ip_error error;
    require(ip_image_allocate(&source, (ip_shape){numbers[0], numbers[1], numbers[2]}, &pixels, &error), error.message);
    for (int y = 0; y < source.shape.height; y++)
        require(fread(ip_row(&source, y), (size_t)ip_row_bytes(source.shape), 1, stdin) == 1, "too few pixels");
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        answer(line, &source, &work);
    }
    ip_arena_free(&work);
    ip_arena_free(&pixels);
    return EXIT_SUCCESS;
}
