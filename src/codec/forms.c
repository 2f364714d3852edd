#include "codec/forms.h"

#include "codec/bytes.h"

#include <stdlib.h>

enum { SLOT_BITS = 11, SLOTS = 1 << SLOT_BITS, OPAQUE = UINT8_MAX };

// Red is in the lowest byte, and alpha in the highest.
typedef uint32_t color;

// A hash table of at most one colour more than a palette holds.
typedef struct ip_indexer {
    color colors[SLOTS];
    uint16_t places[SLOTS]; // the index + 1; 0 in a free slot
    color listed[IP_PALETTE_SIZE + 1];
    int count;
    ip_palette palette;
} ip_indexer;

typedef struct census {
    bool has_color, has_alpha;
    bool has_key; // so far, all that is not opaque is `key`, which is clear
    color key;
    int gray_bits;
} census;

static inline color color_at(const uint8_t *pixel, int channels) {
    color rgb = channels < 3 ? pixel[0] * 0x010101U : pixel[0] | (color)pixel[1] << 8 | (color)pixel[2] << 16;
    return rgb | (color)(ip_has_alpha(channels) ? pixel[channels - 1] : OPAQUE) << 24;
}

static inline uint8_t part_of(color whole, int channel) {
    return (uint8_t)(whole >> 8 * channel);
}

static inline size_t slot_of(const ip_indexer *indexer, color wanted) {
    size_t slot = wanted * 0x9E3779B1U >> (32 - SLOT_BITS);
    while (indexer->places[slot] && indexer->colors[slot] != wanted)
        slot = (slot + 1) % SLOTS;
    return slot;
}

static void count_color(color seen, census *found, ip_indexer *indexer) {
    found->has_color |= part_of(seen, 0) != part_of(seen, 1) || part_of(seen, 0) != part_of(seen, 2);
    if (part_of(seen, 3) != OPAQUE) {
        found->has_key = found->has_alpha ? found->has_key && seen == found->key : part_of(seen, 3) == 0;
        found->key = seen;
        found->has_alpha = true;
    }
    while (found->gray_bits < 8 && part_of(seen, 0) % (UINT8_MAX / ((1 << found->gray_bits) - 1)))
        found->gray_bits *= 2;
    if (indexer->count > IP_PALETTE_SIZE)
        return;
    size_t slot = slot_of(indexer, seen);
    if (indexer->places[slot])
        return;
    indexer->colors[slot] = indexer->listed[indexer->count] = seen;
    indexer->places[slot] = (uint16_t)++indexer->count;
}

// A scanned page has an edge every few pixels, at which the census would stumble.
static bool count_black_and_white(const uint8_t *row, int width, census *found, ip_indexer *indexer) {
    uint8_t darkest = UINT8_MAX, lightest = 0, others = 0;
    for (int x = 0; x < width; x++) {
        darkest &= row[x];
        lightest |= row[x];
        others |= (uint8_t)(row[x] + 1);
    }
    if (others > 1)
        return false;
    count_color(color_at(&darkest, 1), found, indexer);
    count_color(color_at(&lightest, 1), found, indexer);
    return true;
}

static void take_census(const ip_image *image, census *found, ip_indexer *indexer) {
    int channels = image->shape.channels;
    color last = ~color_at(image->pixels, channels);
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = ip_row(image, y);
        if (channels == 1 && count_black_and_white(pixel, image->shape.width, found, indexer))
            continue;
        for (int x = 0; x < image->shape.width; x++, pixel += channels) {
            color seen = color_at(pixel, channels);
            if (seen != last)
                count_color(seen, found, indexer);
            last = seen;
        }
    }
}

static bool has_pixel(const ip_image *image, color wanted) {
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++)
        for (int x = 0; x < image->shape.width; x++)
            if (color_at(ip_row(image, y) + (size_t)x * (size_t)channels, channels) == wanted)
                return true;
    return false;
}

// By brightness, but transparent entries first, so that few alphas need stating.
static uint64_t rank_of(color entry) {
    uint64_t luma = 299U * part_of(entry, 0) + 587U * part_of(entry, 1) + 114U * part_of(entry, 2);
    return (uint64_t)part_of(entry, 3) << 56 | luma << 32 | entry;
}

static int by_rank(const void *a, const void *b) {
    uint64_t first = rank_of(*(const color *)a), second = rank_of(*(const color *)b);
    return (first > second) - (first < second);
}

static void make_palette(ip_indexer *indexer) {
    ip_palette *palette = &indexer->palette;
    palette->alpha_count = 0;
    palette->count = indexer->count;
    for (int index = 0; index < indexer->count; index++) {
        color entry = indexer->listed[index];
        indexer->places[slot_of(indexer, entry)] = (uint16_t)(index + 1);
        for (int c = 0; c < 3; c++)
            palette->colors[index][c] = part_of(entry, c);
        palette->alphas[index] = part_of(entry, 3);
        palette->alpha_count = part_of(entry, 3) != OPAQUE ? index + 1 : palette->alpha_count;
    }
}

static ip_form form_of_indices(const ip_palette *palette, const ip_indexer *indexer) {
    int bits = 1;
    while (palette->count > 1 << bits)
        bits *= 2;
    return (ip_form){.channels = 1, .bits = bits, .palette = palette, .indexer = indexer};
}

bool ip_find_forms(const ip_image *image, const ip_form_rules *rules, ip_arena *arena, ip_forms *forms,
                   ip_error *error) {
    *forms = (ip_forms){.direct = ip_plain_form(image->shape, NULL)};
    if (image->shape.sample == IP_U16)
        return true;
    ip_indexer *indexer = ip_arena_take_zeroed(arena, sizeof *indexer);
    if (!indexer)
        return ip_fail_memory(error);
    census found = {.has_color = rules->profile_channels == 3, .gray_bits = 1};
    take_census(image, &found, indexer);
    if (rules->palette) {
        forms->direct = form_of_indices(rules->palette, NULL);
        for (int i = 0; i < indexer->count; i++) // a damaged file's indices may lie beyond its table
            forms->direct.bits = part_of(indexer->listed[i], 0) >> forms->direct.bits ? 8 : forms->direct.bits;
        return true;
    }
    if (rules->background)
        count_color(color_at(rules->background, 3), &found, indexer);

    bool has_key = found.has_key && rules->has_transparent_colors && !has_pixel(image, found.key | (color)OPAQUE << 24);
    int channels = (found.has_color ? 3 : 1) + (found.has_alpha && !has_key);
    forms->direct = (ip_form){.channels = channels,
                              .bits = channels == 1 ? found.gray_bits : 8,
                              .has_key = has_key,
                              .key = {part_of(found.key, 0), part_of(found.key, 1), part_of(found.key, 2)}};
    if (indexer->count <= IP_PALETTE_SIZE && rules->profile_channels != 1 &&
        (!found.has_alpha || rules->has_transparent_colors)) {
        qsort(indexer->listed, (size_t)indexer->count, sizeof(color), by_rank);
        make_palette(indexer);
        forms->indexed = form_of_indices(&indexer->palette, indexer);
    }
    return true;
}

static inline int index_of(const ip_indexer *indexer, color wanted) {
    return indexer->places[slot_of(indexer, wanted)] - 1;
}

int ip_form_index_of(const ip_form *form, const uint8_t wanted[3]) {
    return index_of(form->indexer, color_at(wanted, 3));
}

typedef uint32_t contacts[IP_PALETTE_SIZE][IP_PALETTE_SIZE];

// `above` has room for a row's indices.
static void count_contacts(const ip_image *image, const ip_indexer *indexer, uint8_t *above, contacts touching) {
    int channels = image->shape.channels;
    for (int y = 0; y < image->shape.height; y++) {
        const uint8_t *pixel = ip_row(image, y);
        for (int x = 0; x < image->shape.width; x++, pixel += channels) {
            int index = index_of(indexer, color_at(pixel, channels));
            touching[index][x ? above[x - 1] : index]++;
            touching[index][y ? above[x] : index]++;
            above[x] = (uint8_t)index;
        }
    }
    for (int i = 0; i < indexer->count; i++)
        for (int j = 0; j <= i; j++)
            touching[i][j] = touching[j][i] = i == j ? 0 : touching[i][j] + touching[j][i];
}

// Zeng's rule: the colour that touches the chain most joins it next, at the end where most of that contact is. Returns
// where in `chain` it starts.
static int chain_colors(int count, contacts touching, uint8_t chain[2 * IP_PALETTE_SIZE]) {
    int64_t pull[IP_PALETTE_SIZE] = {0}; // -1 once it has joined
    int first = IP_PALETTE_SIZE, end = first, next = 0;
    for (int i = 0, other = 0; i < count * count; i++) {
        if (touching[i / count][i % count] > touching[next][other]) {
            next = i / count;
            other = i % count;
        }
    }
    while (end - first < count) {
        int64_t lean = 0;
        for (int place = first; place < end; place++)
            lean += (int64_t)(2 * place - first - end + 1) * touching[next][chain[place]];
        chain[lean < 0 ? --first : end++] = (uint8_t)next;
        pull[next] = -1;
        for (int i = 0; i < count; i++)
            pull[i] += pull[i] < 0 ? 0 : touching[next][i];
        for (int i = 0; i < count; i++)
            next = pull[i] > pull[next] ? i : next;
    }
    return first;
}

bool ip_order_by_neighbours(const ip_image *image, ip_arena *arena, ip_form *indexed) {
    const ip_indexer *old = indexed->indexer;
    ip_indexer *indexer = ip_arena_copy(arena, old, sizeof *old);
    contacts *touching = ip_arena_take_zeroed(arena, sizeof *touching);
    uint8_t *above = ip_arena_take(arena, (size_t)image->shape.width), chain[2 * IP_PALETTE_SIZE];
    if (!indexer || !touching || !above)
        return false;
    count_contacts(image, old, above, *touching);
    int first = chain_colors(old->count, *touching, chain);
    for (int index = 0; index < old->count; index++)
        indexer->listed[index] = old->listed[chain[first + index]];
    make_palette(indexer);
    indexed->indexer = indexer;
    indexed->palette = &indexer->palette;
    return true;
}

static void store_single_samples(const ip_form *form, const uint8_t *pixel, ip_shape shape, uint8_t *target) {
    int bits = form->bits, held = 0;
    unsigned byte = 0;
    int x = 0;
    // One product gathers the lowest bits of eight samples.
    for (; bits == 1 && shape.channels == 1 && !form->indexer && x + 8 <= shape.width; x += 8, pixel += 8) {
        uint64_t samples = ip_get_le32(pixel) | (uint64_t)ip_get_le32(pixel + 4) << 32;
        *target++ = (uint8_t)((samples & 0x0101010101010101U) * 0x8040201008040201U >> 56);
    }
    for (; x < shape.width; x++, pixel += shape.channels) {
        int sample = form->indexer   ? index_of(form->indexer, color_at(pixel, shape.channels))
                     : form->palette ? *pixel
                                     : *pixel >> (8 - bits);
        byte = byte << bits | (unsigned)sample;
        held += bits;
        if (held == 8) {
            *target++ = (uint8_t)byte;
            held = 0;
        }
    }
    if (held)
        *target = (uint8_t)(byte << (8 - held));
}

static void store_pixels(const ip_form *form, const uint8_t *pixel, ip_shape shape, uint8_t *target) {
    for (int x = 0; x < shape.width; x++, pixel += shape.channels) {
        color whole = color_at(pixel, shape.channels);
        for (int c = 0; c < ip_color_channels(form->channels); c++)
            *target++ = part_of(whole, c);
        if (ip_has_alpha(form->channels))
            *target++ = part_of(whole, 3);
    }
}

void ip_form_store_row(const ip_form *form, const ip_image *image, int y, uint8_t *target) {
    if (form->channels == image->shape.channels && form->bits >= 8 && !form->indexer)
        memcpy(target, ip_row(image, y), (size_t)ip_row_bytes(image->shape));
    else if (form->channels == 1)
        store_single_samples(form, ip_row(image, y), image->shape, target);
    else
        store_pixels(form, ip_row(image, y), image->shape, target);
}
