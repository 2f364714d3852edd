#include "job/source/peek.h"

#include "codec/formats.h"
#include "engine/item.h"
#include "job/source/members.h"
#include "os/files.h"

static bool read_item_start(ip_item item, ip_format format, size_t most_bytes, ip_arena *arena, ip_bytes *bytes) {
    ip_error ignored;
    item.size = ip_min_size(item.size, most_bytes);
    uint8_t *room = ip_item_could_be_image(&item, format, &ignored) ? ip_arena_take(arena, item.size) : NULL;
    return room && ip_item_read(&item, room, bytes, &ignored);
}

bool ip_peek_bytes(const ip_input *input, size_t most_bytes, ip_arena *arena, ip_bytes *bytes) {
    if (input->type == IP_INPUT_MEMBER)
        return read_item_start(((const ip_member *)input)->item, input->format, most_bytes, arena, bytes);
    struct stat status;
    ip_error ignored;
    int file = input->type == IP_INPUT_STREAM ? -1 : ip_open_regular(input->path, &status, &ignored);
    bool read = file >= 0 && read_item_start((ip_item){.descriptor = file, .size = (size_t)status.st_size},
                                             input->format, most_bytes, arena, bytes);
    ip_close(&file);
    return read;
}

bool ip_peek_header(const ip_input *input, const ip_recipe *recipe, size_t most_bytes, ip_arena *arena,
                    ip_header *header) {
    ip_decode_options options = {.max_pixels = recipe->max_pixels,
                                 .named_format = input->format,
                                 .palette_indices = recipe->palette_indices,
                                 .keep_depth = recipe->keep_depth,
                                 .isa = recipe->isa};
    ip_bytes bytes;
    ip_error ignored;
    return ip_peek_bytes(input, most_bytes, arena, &bytes) && ip_read_header(bytes, &options, arena, header, &ignored);
}

ip_format ip_peek_format(const ip_input *input) {
    ip_arena arena = {0};
    ip_bytes bytes;
    ip_format format;
    ip_error ignored;
    bool found =
        ip_peek_bytes(input, IP_TELLING_BYTES, &arena, &bytes) && ip_recognise(bytes, input->format, &format, &ignored);
    ip_arena_free(&arena);
    return found ? format : IP_FORMAT_NONE;
}
