#include "codec/pages/pages.h"

#include "codec/pages/player.h"

#include <stdlib.h>

// Most frames have alpha only to let an opaque picture through.
static bool may_show_through(const ip_pages *pages) {
    ip_shape canvas = pages->header.shape;
    bool is_opaque = false;
    for (int i = 0; i < pages->count; i++) {
        const ip_frame *frame = &pages->list[i].frame;
        ip_rect area = frame->area;
        bool covers = area.x == 0 && area.y == 0 && area.width >= canvas.width && area.height >= canvas.height;
        if (frame->has_alpha ? !is_opaque || !frame->blends : !is_opaque && !covers)
            return true;
        is_opaque = frame->disposal == IP_FRAME_STAYS || (frame->disposal == IP_FRAME_IS_UNDONE && is_opaque);
    }
    return false;
}

static bool describe_animation(ip_pages *pages, const ip_decode_options *options, ip_error *error) {
    enum { COPIES_HELD = 3 }; // the frame, the canvas, and what the frame covers
    ip_header *header = &pages->header;
    if (!ip_read_header(pages->file, options, &pages->arena, header, error))
        return false;
    if (header->metadata.palette)
        return ip_fail_input(error, "--palette indices cannot read an animation, whose frames blend as colours");
    int channels = header->shape.channels;
    header->shape.channels =
        (pages->has_color ? 3 : ip_color_channels(channels)) + (ip_has_alpha(channels) || may_show_through(pages));
    header->notes &= ~(uint32_t)IP_NOTE_FIRST_FRAME;
    header->storage.is_lossy |= pages->is_lossy;
    header->decoder_bytes += COPIES_HELD * ip_image_bytes(header->shape);
    if (pages->uncarried)
        header->metadata.uncarried = pages->uncarried;
    pages->player = ip_player_open(pages);
    return pages->player || ip_fail_memory(error);
}

static bool walk(ip_pages *pages, const ip_decode_options *options, ip_error *error) {
    if (!ip_recognise(pages->file, options->named_format, &pages->format, error))
        return false;
    const ip_codec *codec = ip_codec_of(pages->format);
    if (codec->list_pages && !codec->list_pages(pages, error))
        return false;
    if (pages->count == 1 && !pages->uncarried && (codec->decode_frame || !pages->list->tiff.has_mask))
        pages->count = 0;
    return !pages->count || !codec->decode_frame || describe_animation(pages, options, error);
}

static ip_pages *open_pages(ip_bytes file, const ip_mapping *mapping, const ip_decode_options *options,
                            ip_error *error) {
    ip_pages *pages = calloc(1, sizeof *pages);
    if (!pages) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    pages->file = file;
    pages->mapping = mapping;
    if (walk(pages, options, error))
        return pages;
    ip_pages_close(pages);
    return NULL;
}

ip_pages *ip_pages_open(ip_bytes file, const ip_decode_options *options, ip_error *error) {
    return open_pages(file, NULL, options, error);
}

ip_pages *ip_pages_open_mapped(const ip_mapping *mapping, const ip_decode_options *options, ip_error *error) {
    return open_pages(mapping->bytes, mapping, options, error);
}

void ip_pages_close(ip_pages *pages) {
    if (!pages)
        return;
    ip_player_close(pages->player);
    ip_arena_free(&pages->arena);
    free(pages->list);
    free(pages);
}

bool ip_pages_are_plain(const ip_pages *pages) {
    return pages->count == 0;
}

int ip_pages_count(const ip_pages *pages) {
    return ip_max(pages->count, 1);
}

int ip_pages_loops(const ip_pages *pages) {
    return pages->loops;
}

int ip_pages_delay(const ip_pages *pages, int number) {
    enum { SLIDE_SHOW = 1000 };
    return pages->player ? pages->list[number - 1].frame.delay : SLIDE_SHOW;
}

bool ip_read_page_header(ip_pages *pages, int number, const ip_decode_options *options, ip_arena *arena,
                         ip_header *header, ip_error *error) {
    if (number < 1 || number > ip_pages_count(pages))
        return ip_fail_input(error, "it has no page %d; its last is page %d", number, ip_pages_count(pages));
    if (!pages->count)
        return ip_read_header(pages->file, options, arena, header, error);
    *header = pages->player ? pages->header : (ip_header){.format = pages->format};
    header->page = &pages->list[number - 1];
    return pages->player || ip_fill_header(pages->file, options, arena, header, error) || ip_blame_page(number, error);
}
