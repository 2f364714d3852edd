// --optimize: tries each form of the image with each way of filtering, and compresses the most promising hard.
#include "codec/bytes.h"
#include "codec/forms.h"
#include "codec/png/encode/filtering.h"
#include "codec/png/frame.h"
#include "codec/png/png.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <zlib.h>

enum {
    MOST_FORMS = 5,
    TRIAL_LEVEL = 7,
    FINAL_LEVEL = 12,
    FINAL_BYTES = 1 << 20, // further finalists are compressed while they have no more than this together
    LONGEST_CHUNK = 1 << 30,
};

typedef struct stored_image {
    ip_form form;
    ip_png_rows rows;
    ip_png_storage storage;
    uint8_t key[6], background[6];
} stored_image;

typedef struct trial {
    const stored_image *image;
    int strategy, number;
    size_t size; // of the image data and the palette
} trial;

typedef struct search {
    stored_image images[MOST_FORMS];
    int image_count;
    trial trials[MOST_FORMS * IP_PNG_STRATEGIES], best;
    int trial_count;
    uint8_t *stream, *packed, *best_packed;
    size_t room, best_bytes;
} search;

static size_t stream_bytes(const stored_image *image) {
    return (image->rows.row_bytes + 1) * image->rows.count;
}

static size_t table_bytes(const ip_png_storage *storage) {
    return (storage->colors.size ? storage->colors.size + IP_PNG_CHUNK_OVERHEAD : 0) +
           (storage->transparency.size ? storage->transparency.size + IP_PNG_CHUNK_OVERHEAD : 0);
}

// As tRNS and bKGD state a colour.
static ip_bytes state_color(const ip_form *form, const uint8_t color[3], uint8_t *target) {
    if (form->palette) {
        *target = (uint8_t)ip_form_index_of(form, color);
        return (ip_bytes){target, 1};
    }
    size_t count = (size_t)ip_color_channels(form->channels);
    for (size_t c = 0; c < count; c++)
        ip_put_be16(target + 2 * c, color[c] >> (8 - form->bits));
    return (ip_bytes){target, 2 * count};
}

static bool add_form(search *self, ip_form form, const ip_image *image, const uint8_t *background, ip_arena *arena) {
    stored_image *added = &self->images[self->image_count++];
    ip_shape shape = image->shape;
    *added = (stored_image){.form = form, .storage = ip_png_storage_of(shape, form.channels, form.bits, form.palette)};
    added->storage.packs_hard = true;
    if (form.has_key)
        added->storage.transparency = state_color(&form, form.key, added->key);
    if (background)
        added->storage.background = state_color(&form, background, added->background);
    size_t row_bytes = ip_form_row_bytes(&form, shape.width);
    uint8_t *samples = ip_arena_take(arena, row_bytes * ((size_t)shape.height + 1));
    if (!samples)
        return false;
    memset(samples, 0, row_bytes);
    for (int y = 0; y < shape.height; y++)
        ip_form_store_row(&form, image, y, samples + ((size_t)y + 1) * row_bytes);
    added->rows = (ip_png_rows){samples + row_bytes, row_bytes, ip_form_row_bytes(&form, 1), (size_t)shape.height};
    return ip_png_choose_filters(&added->rows, arena);
}

// Whole bytes may compress better than 2 or 4 bits, since a shape then repeats wherever it stands.
static bool add_widths(search *self, ip_form form, const ip_image *image, const uint8_t *background, ip_arena *arena) {
    ip_form wide = form;
    wide.bits = 8;
    return add_form(self, form, image, background, arena) &&
           (form.bits == 1 || form.bits >= 8 || add_form(self, wide, image, background, arena));
}

// The remarks state it for the image's own samples.
static const uint8_t *find_background(const ip_metadata *metadata, uint8_t color[3]) {
    ip_bytes stated = ip_png_find_chunk(metadata->remarks, "bKGD");
    if (metadata->remarks_format != IP_FORMAT_PNG || metadata->palette || stated.size < 2)
        return NULL;
    for (size_t c = 0; c < 3; c++)
        color[c] = stated.data[(2 * c + 1) % stated.size];
    return color;
}

static bool add_forms(search *self, const ip_image *image, const ip_metadata *metadata, ip_arena *arena,
                      ip_error *error) {
    uint8_t background[3];
    bool has_profile = metadata->icc.size || ip_png_find_chunk(metadata->remarks, "iCCP").size;
    ip_form_rules rules = {.palette = metadata->palette,
                           .profile_channels = has_profile ? ip_color_channels(image->shape.channels) : 0,
                           .has_transparent_colors = true,
                           .background = image->shape.sample == IP_U8 ? find_background(metadata, background) : NULL};
    ip_forms forms;
    if (!ip_find_forms(image, &rules, arena, &forms, error))
        return false;
    bool added = add_widths(self, forms.direct, image, rules.background, arena);
    if (forms.indexed.palette && forms.direct.bits > 1)
        added = added && add_widths(self, forms.indexed, image, rules.background, arena) &&
                (forms.indexed.bits == 1 || (ip_order_by_neighbours(image, arena, &forms.indexed) &&
                                             add_form(self, forms.indexed, image, rules.background, arena)));
    return added || ip_fail_memory(error);
}

static bool make_room(search *self, ip_arena *arena) {
    size_t longest = 0;
    for (int i = 0; i < self->image_count; i++)
        longest = ip_max_size(longest, stream_bytes(&self->images[i]));
    self->room = libdeflate_zlib_compress_bound(NULL, longest);
    self->stream = ip_arena_take(arena, longest);
    self->packed = ip_arena_take(arena, self->room);
    self->best_packed = ip_arena_take(arena, self->room);
    return self->stream && self->packed && self->best_packed;
}

static void offer(search *self, trial *tried, size_t packed_bytes) {
    tried->size = packed_bytes + table_bytes(&tried->image->storage);
    if (self->best.image && tried->size >= self->best.size)
        return;
    uint8_t *spare = self->best_packed;
    self->best = *tried;
    self->best_packed = self->packed;
    self->best_bytes = packed_bytes;
    self->packed = spare;
}

static void run_trial(search *self, trial *tried, struct libdeflate_compressor *deflater) {
    ip_png_filter_rows(&tried->image->rows, tried->strategy, self->stream);
    offer(self, tried,
          libdeflate_zlib_compress(deflater, self->stream, stream_bytes(tried->image), self->packed, self->room));
}

static int by_size(const void *a, const void *b) {
    const trial *first = a, *second = b;
    return first->size == second->size ? first->number - second->number : first->size < second->size ? -1 : 1;
}

static void run_trials(search *self, struct libdeflate_compressor *quick, struct libdeflate_compressor *thorough) {
    for (int i = 0; i < self->image_count; i++) {
        for (int strategy = 0; strategy < IP_PNG_STRATEGIES; strategy++) {
            trial *next = &self->trials[self->trial_count];
            *next = (trial){&self->images[i], strategy, self->trial_count++};
            run_trial(self, next, quick);
        }
    }
    qsort(self->trials, (size_t)self->trial_count, sizeof(trial), by_size);
    // The quick level misjudges filtered rows against plain ones, so the better of each kind goes on if it is near.
    size_t spent = 0, near = self->best.size + self->best.size / 4;
    bool has_run[2] = {false, false};
    for (trial *next = self->trials; next < self->trials + self->trial_count && next->size <= near; next++) {
        bool is_filtered = next->strategy != IP_PNG_NONE;
        spent += stream_bytes(next->image);
        if (!has_run[is_filtered] || spent <= FINAL_BYTES)
            run_trial(self, next, thorough);
        has_run[is_filtered] = true;
    }
}

// libdeflate starts a block every few hundred kB, whose codes outweigh the rest of a nearly flat picture.
static void try_zlib(search *self) {
    enum { FLAT = 100 };
    trial again = self->best;
    uLongf size = self->room;
    if (again.size * FLAT > stream_bytes(again.image))
        return;
    ip_png_filter_rows(&again.image->rows, again.strategy, self->stream);
    if (compress2(self->packed, &size, self->stream, stream_bytes(again.image), Z_BEST_COMPRESSION) == Z_OK)
        offer(self, &again, size);
}

static bool put_chunks(ip_bytes packed, ip_arena *arena, ip_bytes *body) {
    uint8_t *at = ip_arena_take(arena, packed.size + ip_divide_up(packed.size, LONGEST_CHUNK) * IP_PNG_CHUNK_OVERHEAD);
    *body = (ip_bytes){at, 0};
    for (size_t done = 0; at && done < packed.size; done += LONGEST_CHUNK) {
        size_t size = ip_min_size(packed.size - done, LONGEST_CHUNK);
        memcpy(at + IP_PNG_CHUNK_HEAD, packed.data + done, size);
        at = ip_png_seal_chunk(at, "IDAT", size);
        body->size = (size_t)(at - body->data);
    }
    return at;
}

bool ip_png_encode_optimized(const ip_image *image, const ip_metadata *metadata, ip_arena *arena, ip_encoded *file,
                             ip_error *error) {
    search self = {0};
    if (!add_forms(&self, image, metadata, arena, error))
        return false;
    struct libdeflate_compressor *quick = libdeflate_alloc_compressor(TRIAL_LEVEL);
    struct libdeflate_compressor *thorough = libdeflate_alloc_compressor(FINAL_LEVEL);
    bool has_memory = quick && thorough && make_room(&self, arena);
    if (has_memory)
        run_trials(&self, quick, thorough);
    libdeflate_free_compressor(quick);
    libdeflate_free_compressor(thorough);
    if (!has_memory)
        return ip_fail_memory(error);
    try_zlib(&self);
    return put_chunks((ip_bytes){self.best_packed, self.best_bytes}, arena, &file->body)
               ? ip_png_frame_stored(&self.best.image->storage, metadata, arena, file, error)
               : ip_fail_memory(error);
}
