#include "api/batch_source.h"

#include "api/image.h"
#include "engine/item.h"
#include "os/files.h"

#include <inttypes.h>

enum { MOST_IMAGES = 1 << 30 };

// It has pixels, a buffer or a path.
typedef struct ip_batch_image {
    ip_image pixels;
    ip_arena wrapping; // holds the pixels as a file, while the engine reads that
    const uint8_t *buffer;
    const char *path;
    uint64_t offset;
    size_t size;
    ip_format named_format;
    uint64_t draw_key;
} image;

static bool copy_image(ip_batch_source *source, const imgpipe_request *request, size_t index, ip_error *error) {
    const char *path = request->paths ? request->paths[index] : NULL;
    image *copy = &source->images[index];
    *copy = (image){.buffer = request->buffers ? request->buffers[index] : NULL,
                    .offset = request->offsets ? request->offsets[index] : 0,
                    .size = request->sizes ? request->sizes[index] : 0,
                    .named_format = path ? ip_format_of_path(path) : IP_FORMAT_NONE,
                    .draw_key = request->draw_keys ? request->draw_keys[index] : index};
    if (request->images && request->images[index])
        return ip_api_view(request->images[index], &copy->pixels, error) &&
               ip_api_check_source(copy->pixels.shape, error);
    if (!copy->buffer && !path)
        return ip_fail(error, IP_ERROR_USAGE, "image %zu of %zu has neither a path nor a buffer", index,
                       request->count);
    return copy->buffer || (copy->path = ip_arena_copy_string(&source->arena, path)) || ip_fail_memory(error);
}

bool ip_batch_source_open(ip_batch_source *source, const imgpipe_request *request, const ip_recipe *recipe,
                          ip_format output_format, ip_error *error) {
    if (request->count > MOST_IMAGES)
        return ip_fail(error, IP_ERROR_USAGE, "a batch has at most %d images", MOST_IMAGES);
    if ((request->buffers || request->offsets) && !request->sizes)
        return ip_fail(error, IP_ERROR_USAGE, "%s need their sizes", request->buffers ? "buffers" : "offsets");
    source->recipe = recipe;
    source->output_format = output_format;
    source->has_ranges = request->offsets != NULL;
    source->images = ip_arena_take(&source->arena, request->count * sizeof *source->images);
    if (!source->images)
        return ip_fail_memory(error);
    for (size_t i = 0; i < request->count; i++)
        if (!copy_image(source, request, i, error))
            return false;
    return true;
}

static bool check_pixel_count(const ip_batch_source *source, const image *wanted, ip_error *error) {
    return ip_check_size(wanted->pixels.shape.width, wanted->pixels.shape.height, source->recipe->max_pixels, error);
}

// The engine reads files, so pixels become the plainest one that holds them. Only PNG's encoder needs aligned rows.
static bool wrap_pixels(const ip_batch_source *source, image *wanted, ip_item *item, ip_error *error) {
    ip_image pixels = wanted->pixels;
    ip_encode_options options = {.format = IP_FORMAT_PNM, .isa = source->recipe->isa, .threads = 1};
    if (pixels.shape.channels % 2 == 0) {
        options.format = IP_FORMAT_PNG;
        if (!ip_image_allocate(&pixels, pixels.shape, &wanted->wrapping, error))
            return false;
        ip_image_copy(&wanted->pixels, &pixels);
    }
    ip_encoded parts;
    if (!ip_encode(&pixels, &(ip_metadata){.orientation = 1}, &options, &wanted->wrapping, &parts, error))
        return false;
    item->size = ip_encoded_size(&parts);
    uint8_t *file = ip_arena_take(&wanted->wrapping, item->size);
    if (!file)
        return ip_fail_memory(error);
    ip_api_join(&parts, file);
    item->memory = file;
    return true;
}

static void open_file(const ip_batch_source *source, const image *wanted, ip_item *item, ip_error *error) {
    struct stat status;
    if ((item->descriptor = ip_open_regular(wanted->path, &status, error)) < 0)
        return;
    size_t size = (size_t)status.st_size;
    item->offset = wanted->offset;
    item->size = source->has_ranges ? wanted->size : size;
    if (item->offset <= size && item->size <= size - item->offset)
        return;
    ip_set_error(error, IP_ERROR_INPUT, "the file has %zu bytes, too few for %zu from offset %" PRIu64, size,
                 item->size, item->offset);
    ip_close(&item->descriptor);
}

static image *fill_request(const ip_batch_source *source, ip_work *work) {
    image *wanted = &source->images[work->index];
    work->named_format = wanted->named_format;
    work->output_format = source->output_format;
    work->draw_key = wanted->draw_key;
    work->keeps_depth = wanted->pixels.shape.sample == IP_U16;
    return wanted;
}

static void open_image(void *user, ip_ticket *ticket) {
    const ip_batch_source *source = user;
    image *wanted = fill_request(source, &ticket->work);
    ip_error *error = &ticket->work.error;
    if (wanted->path) {
        open_file(source, wanted, &ticket->item, error);
        return;
    }
    // Memory has no use for an offset, so that tells close_image which image this is.
    ticket->item = (ip_item){-1, .offset = ticket->work.index, .memory = wanted->buffer, .size = wanted->size};
    if (wanted->pixels.pixels &&
        !(check_pixel_count(source, wanted, error) && wrap_pixels(source, wanted, &ticket->item, error)))
        ip_arena_free(&wanted->wrapping);
}

static void close_image(void *user, ip_item *item) {
    const ip_batch_source *source = user;
    if (item->memory)
        ip_arena_free(&source->images[item->offset].wrapping);
    ip_close(&item->descriptor);
}

ip_source ip_batch_source_for_engine(ip_batch_source *source) {
    return (ip_source){open_image, close_image, source};
}

static bool read_file(const ip_item *item, ip_workshop *shop, ip_work *work) {
    if (!ip_item_could_be_image(item, work->named_format, &work->error))
        return false;
    uint8_t *room = ip_arena_take(&shop->inputs, item->size);
    return room ? ip_item_read(item, room, &work->input, &work->error) : ip_fail_memory(&work->error);
}

bool ip_batch_source_read_header(ip_batch_source *source, ip_workshop *shop, ip_work *work) {
    const image *wanted = fill_request(source, work);
    if (wanted->pixels.pixels) {
        work->header = (ip_header){IP_FORMAT_PNG, wanted->pixels.shape, .metadata.orientation = 1};
        return check_pixel_count(source, wanted, &work->error);
    }
    ip_ticket ticket = {.work.index = work->index, .item.descriptor = -1};
    open_image(source, &ticket);
    work->error = ticket.work.error;
    if (work->error.kind)
        return false;
    bool read = read_file(&ticket.item, shop, work);
    close_image(source, &ticket.item);
    return read && ip_work_read_header(shop, work);
}
