#include "codec/png/libpng.h"

#include "codec/png/format.h"

#include <png.h>
#include <string.h>

enum {
    WRITTEN_CHUNK = 256 << 10,
    // libpng inflates whatever follows the last row. This much of it takes a tenth of a second at worst.
    SURPLUS_LIMIT = 64 << 10,
};

typedef struct session {
    ip_arena *arena;
    ip_error *error;
    const char *complaint; // what a message from libpng is prefixed with
    bool out_of_memory;
    ip_bytes unread;
    size_t image_data_allowed;
    uint8_t *written;
    size_t written_size, room;
} session;

static void on_error(png_structp png, png_const_charp message) {
    session *self = png_get_error_ptr(png);
    if (self->out_of_memory)
        (void)ip_fail_memory(self->error);
    else if (strstr(message, "Not enough image data"))
        ip_set_error(self->error, IP_ERROR_INPUT, "PNG is truncated: the image data ends before the last row");
    else
        ip_set_error(self->error, IP_ERROR_INPUT, "%s: %s", self->complaint, message);
    png_longjmp(png, 1);
}

// A wrong Adler-32 is only a warning to libpng when it arrives in a later read than the last pixel. In newer
// releases, so is a wrong checksum of the last chunk.
static void on_warning(png_structp png, png_const_charp message) {
    if (strstr(message, "incorrect data check") || strstr(message, "ADLER32") || strstr(message, "IEND: CRC"))
        png_error(png, message);
}

static png_voidp take(png_structp png, png_alloc_size_t size) {
    session *self = png_get_mem_ptr(png);
    void *memory = ip_arena_take(self->arena, size);
    self->out_of_memory |= !memory;
    return memory;
}

static void leave_to_arena(png_structp png, png_voidp memory) {
    (void)png, (void)memory;
}

static void read_bytes(png_structp png, png_bytep target, size_t size) {
    session *self = png_get_io_ptr(png);
    if (size > self->unread.size)
        png_error(png, "Not enough image data");
    if (png_get_io_chunk_type(png) == IP_PNG_IDAT && (png_get_io_state(png) & PNG_IO_CHUNK_DATA)) {
        if (size > self->image_data_allowed)
            png_error(png, "the image data goes on past the limit of 64 KiB after the last row");
        self->image_data_allowed -= size;
    }
    memcpy(target, self->unread.data, size);
    self->unread = (ip_bytes){self->unread.data + size, self->unread.size - size};
}

static void read_image(png_structp png, png_infop info, session *self, ip_image *image) {
    png_set_read_fn(png, self, read_bytes);
    png_set_user_limits(png, IP_MAX_SIDE, IP_MAX_SIDE);
    png_set_chunk_malloc_max(png, 0);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1); // all but those that make the pixels
    png_read_info(png, info);
    size_t stored_row_bytes = png_get_rowbytes(png, info);
    if (png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE && image->shape.channels == 1)
        png_set_packing(png); // the indices, a byte each
    else
        png_set_expand(png);
    if (image->shape.sample == IP_U16)
        png_set_swap(png);
    else
        png_set_scale_16(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_channels(png, info) > image->shape.channels)
        png_error(png, "it has more channels than its header announced");
    image->shape.channels = png_get_channels(png, info);

    int height = image->shape.height;
    for (int pass = 0; pass < passes; pass++) {
        for (int y = 0; y < height; y++) {
            if (pass == passes - 1 && y == height - 1)
                self->image_data_allowed = 2 * stored_row_bytes + SURPLUS_LIMIT;
            png_read_row(png, ip_row(image, y), NULL);
        }
    }
    png_read_end(png, NULL);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t size) {
    session *self = png_get_io_ptr(png);
    if (size > self->room - self->written_size)
        png_error(png, "the data outgrew its bound");
    if (size)
        memcpy(self->written + self->written_size, bytes, size);
    self->written_size += size;
}

static void flush_nothing(png_structp png) {
    (void)png;
}

static void write_image(png_structp png, png_infop info, session *self, const ip_image *image, int level) {
    ip_shape shape = image->shape;
    png_set_write_fn(png, self, write_bytes, flush_nothing);
    png_set_user_limits(png, IP_PNG_LARGEST_NUMBER, IP_PNG_LARGEST_NUMBER);
    png_set_compression_level(png, level);
    png_set_compression_buffer_size(png, WRITTEN_CHUNK);
    png_set_IHDR(png, info, (png_uint_32)shape.width, (png_uint_32)shape.height, 8 * ip_sample_bytes(shape.sample),
                 ip_png_color_type(shape.channels), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, info);
    self->written_size = 0; // ip_png_frame writes the head
    for (int y = 0; y < shape.height; y++)
        png_write_row(png, ip_row(image, y));
}

// The arena owns libpng's memory, so neither of these has anything to destroy.

bool ip_libpng_decode(ip_bytes file, ip_arena *arena, ip_image *image, ip_error *error) {
    session self = {arena, error, "PNG is damaged", .unread = file, .image_data_allowed = SIZE_MAX};
    png_structp png =
        png_create_read_struct_2(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning, &self, take, leave_to_arena);
    png_infop info = png_create_info_struct(png);
    if (!info)
        return ip_fail_memory(error);
    if (setjmp(png_jmpbuf(png)))
        return false;
    read_image(png, info, &self, image);
    return true;
}

bool ip_libpng_encode(const ip_image *image, int level, ip_arena *arena, ip_bytes *body, ip_error *error) {
    // zlib's worst case is nine bits a byte; the rest covers block and chunk headers.
    size_t filtered = ((size_t)ip_row_bytes(image->shape) + 1) * (size_t)image->shape.height;
    session self = {arena, error, "libpng cannot write the image", .room = filtered + filtered / 7 + 1024};
    self.written = ip_arena_take(arena, self.room);
    png_structp png =
        png_create_write_struct_2(PNG_LIBPNG_VER_STRING, &self, on_error, on_warning, &self, take, leave_to_arena);
    png_infop info = png_create_info_struct(png);
    if (!self.written || !info)
        return ip_fail_memory(error);
    if (setjmp(png_jmpbuf(png)))
        return false;
    write_image(png, info, &self, image, level);
    *body = (ip_bytes){self.written, self.written_size};
    return true;
}
