#include "api/batch_source.h"

#include "os/files.h"

typedef struct ip_batch_image {
    const char *path; // NULL for a buffer
    ip_bytes buffer;
    ip_format named_format;
} image;

static bool copy_image(ip_batch_source *source, const imgpipe_request *request, size_t index, ip_error *error) {
    const char *path = request->paths ? request->paths[index] : NULL;
    const void *buffer = request->buffers ? request->buffers[index] : NULL;
    image *copy = &source->images[index];
    if (!buffer && !path)
        return ip_fail(error, IP_ERROR_USAGE, "image %zu of %zu has neither a path nor a buffer", index, request->count);
    *copy = (image){.named_format = path ? ip_format_of_path(path) : IP_FORMAT_NONE};
    if (buffer)
        copy->buffer = (ip_bytes){buffer, request->sizes[index]};
    return buffer || (copy->path = ip_arena_copy(&source->arena, path, strlen(path) + 1)) || ip_fail_memory(error);
}

bool ip_batch_source_open(ip_batch_source *source, const imgpipe_request *request, ip_format output_format,
                          ip_error *error) {
    if (request->buffers && !request->sizes)
        return ip_fail(error, IP_ERROR_USAGE, "buffers need their sizes");
    source->output_format = output_format;
    source->images = ip_arena_take(&source->arena, request->count * sizeof *source->images);
    if (!source->images)
        return ip_fail_memory(error);
    for (size_t i = 0; i < request->count; i++)
        if (!copy_image(source, request, i, error))
            return false;
    return true;
}

static void open_image(void *user, ip_ticket *ticket) {
    const ip_batch_source *source = user;
    const image *wanted = &source->images[ticket->work.index];
    struct stat status;
    ticket->work.named_format = wanted->named_format;
    ticket->work.output_format = source->output_format;
    ticket->item.memory = wanted->buffer.data;
    ticket->item.size = wanted->buffer.size;
    if (wanted->path && (ticket->item.descriptor = ip_open_regular(wanted->path, &status, &ticket->work.error)) >= 0)
        ticket->item.size = (size_t)status.st_size;
}

static void close_image(void *user, ip_item *item) {
    (void)user;
    ip_close(&item->descriptor);
}

ip_source ip_batch_source_for_engine(ip_batch_source *source) {
    return (ip_source){open_image, close_image, source};
}
