// Decoding and encoding in memory.
#include "api/image.h"
#include "api/options.h"
#include "cpu/executor.h"
#include "work/work.h"

#include <stdlib.h>
#include <string.h>

struct imgpipe_picture {
    ip_arena arena; // the pixels, and the file, which the metadata points into
    imgpipe_image image;
    ip_header header;
    ip_changes changes;
};

// A workshop for one call, with the context's arena as its scratch memory.
static ip_workshop open_workshop(imgpipe_context *context, const ip_recipe *recipe) {
    ip_workshop shop = ip_workshop_for(recipe);
    shop.scratch = context->arena;
    return shop;
}

static bool close_workshop(imgpipe_context *context, ip_workshop *shop, const ip_work *work, bool succeeded) {
    context->arena = shop->scratch;
    ip_arena_free(&shop->plans.arena);
    if (!succeeded)
        context->error = work->error;
    return succeeded;
}

// Runs the plan, which only turns, converts and flattens. The result is `image` again or lies in `arena`.
static bool adjust(const ip_api_settings *settings, ip_workshop *shop, ip_work *work, ip_arena *arena,
                   ip_image *image) {
    ip_measurement unused[IP_MAX_REPORTS];
    ip_image source = *image;
    shop->threads = ip_api_threads_for(settings, source.shape);
    ip_cpu_options cpu = {.isa = settings->recipe.isa, .threads = shop->threads};
    const ip_cached_plan *cached = ip_work_plan(shop, work);
    return cached && ip_cpu_run(&cached->plan, &source, &cpu, arena, image, unused, &work->error);
}

static bool decode_into(imgpipe_context *context, ip_bytes file, const char *name, const ip_api_settings *settings,
                        imgpipe_picture *picture) {
    ip_recipe recipe = settings->recipe;
    recipe.metadata = IP_METADATA_ALL; // which imgpipe_encode may ask for
    ip_pipeline *srgb = settings->to_srgb ? ip_pipeline_parse("srgb", &context->error) : NULL;
    if (settings->to_srgb && !srgb)
        return false;
    recipe.pipeline = srgb ? srgb : recipe.pipeline;
    ip_workshop shop = open_workshop(context, &recipe);
    shop.inputs = picture->arena;
    ip_work work = {.input = file, .named_format = name ? ip_format_of_path(name) : IP_FORMAT_NONE};
    ip_image image;
    bool decoded =
        ip_work_read_header(&shop, &work) && ip_image_allocate(&image, work.header.shape, &shop.inputs, &work.error) &&
        ip_work_decode(&shop, &work, &shop.scratch, &image) && adjust(settings, &shop, &work, &shop.inputs, &image);
    *picture = (imgpipe_picture){.arena = shop.inputs, .header = work.header, .changes = work.changes};
    if (decoded) {
        picture->image = ip_api_describe(&image);
        picture->image.padded = true;
    }
    close_workshop(context, &shop, &work, decoded);
    ip_pipeline_free(srgb);
    return decoded;
}

static bool decode(imgpipe_context *context, const void *file, size_t size, const char *name,
                   const imgpipe_options *options, imgpipe_picture **picture) {
    ip_api_settings settings;
    if (!ip_api_require(context, picture) || (size && !ip_api_require(context, file)) ||
        !ip_api_read_options(options, NULL, &settings, &context->error))
        return false;
    // The decoders may read IP_READ_SLACK bytes past a file, which the caller's memory need not allow.
    imgpipe_picture *made = calloc(1, sizeof *made);
    ip_bytes bytes = {made ? ip_arena_copy(&made->arena, file, size) : NULL, size};
    if (bytes.data ? decode_into(context, bytes, name, &settings, made) : ip_fail_memory(&context->error))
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

static bool join(const ip_encoded *parts, void **file, size_t *size, ip_error *error) {
    size_t joined_size = ip_encoded_size(parts);
    uint8_t *joined = malloc(joined_size);
    if (!joined)
        return ip_fail_memory(error);
    ip_api_join(parts, joined);
    *size = joined_size;
    *file = joined;
    return true;
}

// Any other image than the picture's own may have moved.
static void add_changes_of_decoding(const imgpipe_picture *original, const imgpipe_image *given, ip_changes *changes) {
    const imgpipe_image *own = &original->image;
    changes->turned_upright = original->changes.turned_upright;
    changes->moved = original->changes.moved || given->pixels != own->pixels || given->width != own->width ||
                     given->height != own->height;
    changes->swapped_axes = original->changes.swapped_axes;
    changes->in_srgb |= original->changes.in_srgb;
}

static bool encode(imgpipe_context *context, const imgpipe_image *given, const imgpipe_picture *original,
                   const imgpipe_options *options, ip_encoded *parts) {
    static const imgpipe_picture bare = {.header.metadata.orientation = 1, .changes.turned_upright = true};
    ip_api_settings settings;
    ip_image image;
    if (!ip_api_read_options(options, NULL, &settings, &context->error))
        return false;
    ip_format format = settings.recipe.encode.format;
    if (format == IP_FORMAT_NONE)
        return ip_fail(&context->error, IP_ERROR_USAGE, "encoding needs a format in the options");
    if (!ip_api_borrow(context, given, &image))
        return false;
    if (format != IP_FORMAT_NPY && (image.shape.sample == IP_F16 || image.shape.sample == IP_F32))
        return ip_fail(&context->error, IP_ERROR_USAGE, "only the format npy holds floats");

    original = original ? original : &bare;
    settings.recipe.keep_orientation = true; // decoding has turned it, or was told not to
    ip_workshop shop = open_workshop(context, &settings.recipe);
    ip_work work = {.output_format = format, .header = original->header};
    work.header.shape = image.shape;
    if (original->changes.in_srgb)
        work.header.metadata.icc = (ip_bytes){0};
    bool adjusted = adjust(&settings, &shop, &work, &shop.scratch, &image);
    add_changes_of_decoding(original, given, &work.changes);
    bool encoded = adjusted && ip_work_encode(&shop, &work, &image);
    *parts = work.output;
    return close_workshop(context, &shop, &work, encoded);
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
