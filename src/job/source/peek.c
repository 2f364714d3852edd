#include "job/source/peek.h"

#include "codec/formats.h"
#include "engine/item.h"
#include "os/files.h"

static bool read_start(const ip_input *input, size_t most_bytes, ip_arena *arena, ip_bytes *bytes) {
    struct stat status;
    ip_error ignored;
    ip_item item = {.descriptor = input->type == IP_INPUT_STREAM ? -1 : ip_open_regular(input->path, &status, &ignored)};
    if (item.descriptor < 0)
        return false;
    item.size = ip_min_size((size_t)status.st_size, most_bytes);
    uint8_t *room = ip_item_could_be_image(&item, input->format, &ignored) ? ip_arena_take(arena, item.size) : NULL;
    bool read = room && ip_item_read(&item, room, bytes, &ignored);
    ip_close(&item.descriptor);
    return read;
}

bool ip_peek_header(const ip_input *input, const ip_recipe *recipe, size_t most_bytes, ip_arena *arena,
                    ip_header *header) {
    ip_decode_options options = {.max_pixels = recipe->max_pixels, .named_format = input->format, .isa = recipe->isa};
    ip_bytes bytes;
    ip_error ignored;
    return read_start(input, most_bytes, arena, &bytes) && ip_read_header(bytes, &options, arena, header, &ignored);
}

ip_format ip_peek_format(const ip_input *input) {
    ip_arena arena = {0};
    ip_bytes bytes;
    ip_format format;
    ip_error ignored;
    bool found = read_start(input, IP_TELLING_BYTES, &arena, &bytes) && ip_recognise(bytes, input->format, &format, &ignored);
    ip_arena_free(&arena);
    return found ? format : IP_FORMAT_NONE;
}
