// Decoding and encoding in memory.
#include "api/image.h"
#include "api/options.h"
#include "cpu/executor.h"

#include <stdlib.h>
#include <string.h>

struct imgpipe_picture {
    ip_arena arena;
    imgpipe_image image;
    ip_header header;
    bool turned_upright;
};

// Runs a recipe without stages, which only turns and flattens. The result is `image` again or lies in `arena`.
static bool adjust(const ip_api_settings *settings, ip_plan_key key, ip_arena *arena, ip_image *image,
                   ip_error *error) {
    ip_plan plan;
    ip_measurement unused[IP_MAX_REPORTS];
    ip_image source = *image;
    ip_cpu_options cpu = {.isa = settings->recipe.isa, .threads = ip_api_threads_for(settings, source.shape)};
    return ip_recipe_plan(&settings->recipe, key, arena, &plan, error) &&
           ip_cpu_run(&plan, &source, &cpu, arena, image, unused, error);
}

static bool keep_metadata(imgpipe_picture *picture, ip_error *error) {
    ip_metadata *metadata = &picture->header.metadata;
    ip_bytes *parts[] = {&metadata->icc, &metadata->exif, &metadata->xmp, &metadata->remarks};
    for (size_t i = 0; i < IP_COUNT_OF(parts); i++) {
        if (parts[i]->size == 0)
            continue;
        parts[i]->data = ip_arena_copy(&picture->arena, parts[i]->data, parts[i]->size);
        if (!parts[i]->data)
            return ip_fail_memory(error);
    }
    return true;
}

static bool decode_into(imgpipe_context *context, ip_bytes file, const char *name, const ip_api_settings *settings,
                        imgpipe_picture *picture) {
    const ip_recipe *recipe = &settings->recipe;
    ip_decode_options options = {.max_pixels = recipe->max_pixels,
                                 .named_format = name ? ip_format_of_path(name) : IP_FORMAT_NONE,
                                 .to_srgb = settings->to_srgb,
                                 .isa = recipe->isa};
    ip_error *error = &context->error;
    ip_header *header = &picture->header;
    ip_image image;
    if (!ip_read_header(file, &options, &context->arena, header, error) ||
        !ip_image_allocate(&image, header->shape, &picture->arena, error) ||
        !ip_decode(file, &options, &context->arena, header, &image, error))
        return false;
    picture->turned_upright = !recipe->keep_orientation;
    ip_plan_key key = {image.shape, picture->turned_upright ? header->metadata.orientation : 1, false};
    if (!adjust(settings, key, &picture->arena, &image, error))
        return false;
    picture->image = ip_api_describe(&image);
    picture->image.padded = true;
    return keep_metadata(picture, error);
}

static bool decode(imgpipe_context *context, const void *file, size_t size, const char *name,
                   const imgpipe_options *options, imgpipe_picture **picture) {
    ip_api_settings settings;
    if (!ip_api_require(context, picture) || (size && !ip_api_require(context, file)) ||
        !ip_api_read_options(options, NULL, &settings, &context->error))
        return false;
    // The decoders may read IP_READ_SLACK bytes past a file, which the caller's memory need not allow.
    ip_bytes bytes = {ip_arena_copy(&context->arena, file, size), size};
    imgpipe_picture *made = bytes.data ? calloc(1, sizeof *made) : NULL;
    if (made ? decode_into(context, bytes, name, &settings, made) : ip_fail_memory(&context->error))
        *picture = made;
    else
        imgpipe_picture_free(made);
    return *picture != NULL;
}

imgpipe_status imgpipe_decode(imgpipe_context *context, const void *file, size_t size, const char *name,
                              const imgpipe_options *options, imgpipe_picture **picture) {
    if (picture)
        *picture = NULL;
    return IP_API_CALL(context, decode(context, file, size, name, options, picture));
}

void imgpipe_picture_free(imgpipe_picture *picture) {
    if (picture)
        ip_arena_free(&picture->arena);
    free(picture);
}

const imgpipe_image *imgpipe_picture_image(const imgpipe_picture *picture) {
    return &picture->image;
}

uint32_t imgpipe_picture_notes(const imgpipe_picture *picture) {
    return picture->header.notes;
}

const char *imgpipe_note_text(uint32_t note) {
    return ip_note_text((ip_note)note);
}

const char *imgpipe_format_of_name(const char *name) {
    ip_format format = ip_format_of_path(name);
    return format == IP_FORMAT_NONE ? NULL : ip_format_name(format);
}

static bool fit_to_format(imgpipe_context *context, const ip_api_settings *settings, ip_image *image) {
    ip_format format = settings->recipe.encode.format;
    ip_shape shape = image->shape;
    if (format == IP_FORMAT_NPY)
        return true;
    if (shape.sample != IP_U8)
        return ip_fail(&context->error, IP_ERROR_USAGE, "only the format npy holds floats");
    if (shape.layout == IP_PLANAR)
        image->shape = (ip_shape){shape.width, ip_row_count(shape), 1, IP_U8, IP_INTERLEAVED};
    ip_plan_key key = {image->shape, 1, !ip_format_holds_alpha(format)};
    return adjust(settings, key, &context->arena, image, &context->error);
}

static bool join(const ip_encoded *parts, void **file, size_t *size, ip_error *error) {
    const ip_bytes in_order[] = {parts->head, parts->body, parts->tail};
    uint8_t *joined = malloc(parts->head.size + parts->body.size + parts->tail.size);
    if (!joined)
        return ip_fail_memory(error);
    for (size_t i = 0; i < IP_COUNT_OF(in_order); i++) {
        if (in_order[i].size)
            memcpy(joined + *size, in_order[i].data, in_order[i].size);
        *size += in_order[i].size;
    }
    *file = joined;
    return true;
}

static bool encode(imgpipe_context *context, const imgpipe_image *given, const imgpipe_picture *original,
                   const imgpipe_options *options, ip_encoded *parts) {
    static const imgpipe_picture bare = {.header.metadata.orientation = 1, .turned_upright = true};
    ip_error *error = &context->error;
    ip_api_settings settings;
    if (!ip_api_read_options(options, NULL, &settings, error))
        return false;
    ip_encode_options encoding = settings.recipe.encode;
    if (encoding.format == IP_FORMAT_NONE)
        return ip_fail(error, IP_ERROR_USAGE, "encoding needs a format in the options");
    ip_image image;
    if (!ip_api_borrow(context, given, &image) || !fit_to_format(context, &settings, &image))
        return false;

    original = original ? original : &bare;
    encoding.lossless |= original->header.lossless_webp && !encoding.quality;
    encoding.quality = encoding.quality ? encoding.quality : IP_DEFAULT_QUALITY;
    encoding.threads = ip_api_threads_for(&settings, image.shape);
    ip_metadata_policy policy = settings.recipe.metadata ? settings.recipe.metadata : IP_METADATA_COLOR;
    ip_metadata metadata;
    return ip_metadata_for_output(&original->header.metadata, policy, original->turned_upright, image.shape,
                                  &context->arena, &metadata, error) &&
           ip_encode(&image, &metadata, &encoding, &context->arena, parts, error);
}

imgpipe_status imgpipe_encode(imgpipe_context *context, const imgpipe_image *image, const imgpipe_picture *original,
                              const imgpipe_options *options, void **file, size_t *size) {
    ip_encoded parts = {0};
    if (file)
        *file = NULL;
    if (size)
        *size = 0;
    return IP_API_CALL(context, ip_api_require(context, file) && ip_api_require(context, size) &&
                                    encode(context, image, original, options, &parts) &&
                                    join(&parts, file, size, &context->error));
}
