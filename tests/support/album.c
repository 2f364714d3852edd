#include "support/album.h"

#include "support/scratch.h"

#include <stdio.h>

void album_write(test_album *album, test_random *random, int longest_side) {
    static const char *const suffixes[] = {"jpg", "png", "jpg", "ppm"};
    imgpipe_context *context = imgpipe_context_new();
    ip_arena arena = {0};
    *album = (test_album){0};
    for (int i = 0; i < ALBUM_SIZE; i++) {
        snprintf(album->names[i], sizeof album->names[i], "in/%02d.%s", i, suffixes[i % 4]);
        album->paths[i] = album->names[i];
        ip_image pixels = random_image(random, random_between(random, 20, longest_side),
                                       random_between(random, 20, longest_side), 1 + i % 5 % 4, CONTENT_SMOOTH, &arena);
        imgpipe_image image = {pixels.pixels, pixels.stride, pixels.shape.width, pixels.shape.height,
                               pixels.shape.channels};
        imgpipe_options options = {sizeof options, .format = imgpipe_format_of_name(album->paths[i])};
        void *file;
        size_t size;
        assert_ok(imgpipe_encode(context, &image, NULL, &options, &file, &size));
        ip_text_add_bytes(&album->files[i], file, album->sizes[i] = i == ALBUM_BROKEN ? size / 2 : size);
        imgpipe_free(file);
        album->buffers[i] = i % 3 == 0 ? album->files[i].data : NULL;
        if (i != ALBUM_MISSING)
            scratch_write(album->paths[i], (ip_bytes){(const uint8_t *)album->files[i].data, album->sizes[i]});
    }
    ip_arena_free(&arena);
    imgpipe_context_free(context);
}

void album_free(test_album *album) {
    for (int i = 0; i < ALBUM_SIZE; i++)
        ip_text_free(&album->files[i]);
}

imgpipe_request album_request(const test_album *album, imgpipe_delivery delivery) {
    return (imgpipe_request){sizeof(imgpipe_request), ALBUM_SIZE, album->paths, album->buffers, album->sizes, delivery};
}

uint8_t *album_stack(const imgpipe_pipeline *pipeline, size_t entry_size) {
    imgpipe_context *context = imgpipe_context_new();
    imgpipe_job job = {sizeof job, (const char *[]){"in"}, 1, .output = "all.npy", .device = "cpu"};
    assert_ok(imgpipe_run(context, pipeline, &job, NULL, NULL));
    imgpipe_context_free(context);
    ip_text stack = {0};
    assert_true(scratch_read("all.npy", &stack));
    size_t header_size = 10 + (uint8_t)stack.data[8] + 256 * (size_t)(uint8_t)stack.data[9];
    assert_int_equal(stack.length, header_size + (ALBUM_SIZE - 2) * entry_size);
    uint8_t *samples = calloc(ALBUM_SIZE, entry_size);
    for (size_t i = 0, entry = 0; i < ALBUM_SIZE; i++)
        if (!album_is_bad(i))
            memcpy(samples + i * entry_size, stack.data + header_size + entry++ * entry_size, entry_size);
    ip_text_free(&stack);
    return samples;
}
