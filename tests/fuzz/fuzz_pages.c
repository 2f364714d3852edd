// The walks over pages and frames, their composing in either order, and the joining of what was read.
#include "fuzz/fuzz.h"

#include "codec/formats.h"
#include "codec/pages/join.h"
#include "codec/pages/pages.h"
#include "core/text.h"
#include "fuzz/png_input.h"

enum { MOST_READ = 6 };

typedef struct reading {
    ip_bytes file;
    ip_decode_options options;
    ip_pages *pages;
    ip_arena *arena;
} reading;

static bool read_page(const reading *self, int number, int filler, ip_header *header, ip_image *image) {
    ip_error error = {0};
    bool is_read = ip_read_page_header(self->pages, number, &self->options, self->arena, header, &error) &&
                   ip_image_allocate(image, header->shape, self->arena, &error);
    if (is_read) {
        memset(image->pixels, filler, ip_image_bytes(image->shape));
        is_read = ip_decode(self->file, &self->options, self->arena, header, image, &error);
    }
    require(is_read || error.message[0]);
    return is_read;
}

static void require_equal(const ip_image *a, const ip_image *b) {
    require(ip_same_shape(a->shape, b->shape));
    for (int y = 0; y < a->shape.height; y++)
        require(memcmp(ip_row(a, y), ip_row(b, y), (size_t)ip_row_bytes(a->shape)) == 0);
}

static bool join_page(const reading *self, ip_joiner *joiner, ip_format format, ip_header *header,
                      const ip_image *image, ip_text *joined) {
    ip_error error;
    ip_metadata carried;
    ip_encoded page = {0}, piece;
    ip_encode_options options = {.format = format, .quality = 1};
    ip_destination destination = {format, self->file.size % 3 ? IP_METADATA_ALL : IP_METADATA_PUBLIC, image->shape};
    ip_original original = {self->file, header, ip_geometry_unmoved(), image->shape};
    bool repacks = header->page && header->format == format && self->file.size % 5 == 0;
    if (!ip_metadata_for_output(&header->metadata, &destination, self->arena, &carried, &header->notes, &error) ||
        (repacks && !ip_repack(&original, &carried, &options, self->arena, &page, &error)) ||
        (!ip_encoded_size(&page) && !ip_encode(image, &carried, &options, self->arena, &page, &error)) ||
        !ip_join_page(joiner, &page, 1, &piece, &error))
        return false;
    ip_text_add_bytes(joined, piece.head.data, piece.head.size);
    ip_text_add_bytes(joined, piece.body.data, piece.body.size);
    return true;
}

static void join_pages(const reading *self, ip_format format, ip_header *headers, const ip_image *images, int count) {
    ip_error error;
    ip_text joined = {0};
    ip_joiner *joiner = ip_joiner_open(format, ip_pages_loops(self->pages), self->file.size % 7, &error);
    bool is_joined = true;
    for (int i = 0; is_joined && i < count; i++)
        is_joined = join_page(self, joiner, format, &headers[i], &images[i], &joined);
    ip_bytes end, start;
    if (is_joined && ip_join_finish(joiner, &end, &start, &error)) {
        ip_text_add_bytes(&joined, end.data, end.size);
        memcpy(joined.data, start.data, start.size);
        ip_bytes file = {(const uint8_t *)joined.data, joined.length};
        ip_pages *again =
            count > 1 ? ip_pages_open(file, &(ip_decode_options){.max_pixels = UINT32_MAX}, &error) : NULL;
        require(count == 1 || (again && ip_pages_count(again) == count));
        ip_pages_close(again);
    }
    ip_joiner_close(joiner);
    ip_text_free(&joined);
}

static void try_pages(const reading *self) {
    ip_header headers[MOST_READ], header;
    ip_image images[MOST_READ], again;
    int count = 0;
    while (count < MOST_READ && read_page(self, count + 1, 0, &headers[count], &images[count]))
        count++;
    for (int number = count; number > 0; number--) {
        require(read_page(self, number, UINT8_MAX, &header, &again));
        require_equal(&images[number - 1], &again);
    }
    ip_format format = self->file.size % 4 || !ip_codec_of(IP_FORMAT_WEBP)->encode ? IP_FORMAT_TIFF : IP_FORMAT_WEBP;
    if (count)
        join_pages(self, format, headers, images, count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ip_arena arena = {0};
    reading self = {{data, size}, {.max_pixels = 1 << 12, .keep_depth = true}, .arena = &arena};
    ip_error error = {0};
    ip_format format;
    if (!ip_recognise(self.file, IP_FORMAT_NONE, &format, &error) || !ip_codec_of(format)->list_pages)
        return 0;
    if (format == IP_FORMAT_PNG)
        read_png_input(data, size, &arena, &self.file, &(ip_header){0});
    self.pages = ip_pages_open(self.file, &self.options, &error);
    require(self.pages || error.message[0]);
    if (self.pages)
        try_pages(&self);
    ip_pages_close(self.pages);
    ip_arena_free(&arena);
    return 0;
}
