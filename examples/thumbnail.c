// Makes a thumbnail of one file in memory, and prints its statistics.
//
//     cc thumbnail.c $(pkg-config --cflags --libs imgpipe) -o thumbnail
//     ./thumbnail photo.jpg small.png
#include <imgpipe.h>

#include <stdio.h>
#include <stdlib.h>

static void require(bool holds, const char *message) {
    if (!holds) {
        fprintf(stderr, "thumbnail: %s\n", message);
        exit(1);
    }
}

static void check(imgpipe_context *context, imgpipe_status status) {
    require(status == IMGPIPE_OK, imgpipe_message(context));
}

static imgpipe_picture *read_picture(imgpipe_context *context, const char *path) {
    FILE *file = fopen(path, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open the input");
    size_t size = (size_t)ftell(file);
    void *bytes = malloc(size + 1);
    require(bytes && fseek(file, 0, SEEK_SET) == 0 && fread(bytes, 1, size, file) == size, "cannot read the input");
    fclose(file);

    imgpipe_picture *picture;
    check(context, imgpipe_decode(context, bytes, size, path, NULL, &picture));
    free(bytes);
    return picture;
}

static void write_image(imgpipe_context *context, const imgpipe_image *image, const imgpipe_picture *original,
                        const char *path) {
    imgpipe_options options = {.struct_size = sizeof options, .format = imgpipe_format_of_name(path)};
    void *bytes;
    size_t size;
    check(context, imgpipe_encode(context, image, original, &options, &bytes, &size));
    FILE *file = fopen(path, "wb");
    require(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0, "cannot write the output");
    imgpipe_free(bytes);
}

int main(int count, char **arguments) {
    require(count == 3, "usage: thumbnail INPUT OUTPUT");
    imgpipe_context *context = imgpipe_context_new();
    imgpipe_pipeline *pipeline;
    check(context, imgpipe_pipeline_parse(context, "resize:fit=256 stats", &pipeline));
    imgpipe_picture *picture = read_picture(context, arguments[1]);

    imgpipe_image small;
    check(context, imgpipe_result_shape(context, pipeline, imgpipe_picture_image(picture), NULL, &small));
    small.pixels = malloc(imgpipe_image_bytes(&small));
    check(context, imgpipe_apply(context, pipeline, imgpipe_picture_image(picture), &small, NULL));
    const char *measured;
    check(context, imgpipe_measurements(context, &measured));
    printf("%dx%d %s\n", small.width, small.height, measured);
    write_image(context, &small, picture, arguments[2]);

    free(small.pixels);
    imgpipe_picture_free(picture);
    imgpipe_pipeline_free(pipeline);
    imgpipe_context_free(context);
    return 0;
}
