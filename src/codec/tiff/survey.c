#include "codec/tiff/survey.h"

#include "codec/formats.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/tiff_tags.h"
#include "codec/pages/list.h"

#include <math.h>

enum {
    TAG_MAXIMUM = 281,
    TAG_DEPTH = 32997,
    TAG_LAYERS = 37724,
};

ip_tiff_kind ip_tiff_kind_of(const ip_directory *directory) {
    enum { TAG_NEW_KIND = 254, TAG_OLD_KIND = 255, IS_REDUCED = 1, IS_MASK = 4, OLD_REDUCED = 2 };
    uint32_t flags = 0, old_kind = 0;
    ip_directory_integer(directory, TAG_NEW_KIND, &flags);
    ip_directory_integer(directory, TAG_OLD_KIND, &old_kind);
    return flags & IS_REDUCED || old_kind == OLD_REDUCED ? IP_TIFF_PREVIEW
           : flags & IS_MASK                             ? IP_TIFF_MASK
                                                         : IP_TIFF_PAGE;
}

ip_tiff_pixels ip_tiff_measure_pixels(const ip_directory *page, int64_t *steps) {
    ip_entry offsets, sizes;
    ip_tiff_pixels data = {0};
    data.is_listed =
        (ip_directory_find(page, IP_TAG_STRIP_OFFSETS, &offsets) ||
         ip_directory_find(page, IP_TAG_TILE_OFFSETS, &offsets)) &&
        (ip_directory_find(page, IP_TAG_STRIP_SIZES, &sizes) || ip_directory_find(page, IP_TAG_TILE_SIZES, &sizes)) &&
        ip_entry_is_integers(&offsets) && ip_entry_is_integers(&sizes);
    size_t count = data.is_listed ? ip_min_size(offsets.count, sizes.count) : 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = ip_min_size(ip_entry_integer(page, &sizes, i), page->block.size + 1);
        data.size += size;
        data.end = ip_max_size(data.end, ip_min_size(ip_entry_integer(page, &offsets, i), page->block.size + 1) + size);
    }
    *steps -= 1 + page->count + (int64_t)count;
    return data;
}

bool ip_tiff_lacks_lists(const ip_directory *page) {
    ip_entry entry;
    for (int index = 0; index < page->count; index++)
        if (!ip_directory_entry(page, index, &entry) &&
            (entry.tag == IP_TAG_STRIP_OFFSETS || entry.tag == IP_TAG_STRIP_SIZES || entry.tag == IP_TAG_TILE_OFFSETS ||
             entry.tag == IP_TAG_TILE_SIZES))
            return true;
    return false;
}

static bool is_whole(const ip_directory *first, uint64_t offset, ip_directory *page, int64_t *steps) {
    return ip_directory_at(first, offset, page) && !ip_tiff_lacks_lists(page) &&
           ip_tiff_measure_pixels(page, steps).end <= first->block.size;
}

// The first page's own pixels are libtiff's to judge, which mends the wrong sizes of some writers.
static bool check_later_pages(const ip_directory *first, ip_error *error) {
    int64_t steps = (int64_t)first->block.size;
    ip_directory page = *first;
    for (int number = 2; steps > 0 && ip_directory_link(&page) >= IP_TIFF_HEADER_SIZE; number++)
        if (!is_whole(first, ip_directory_link(&page), &page, &steps))
            return ip_fail_input(error, "TIFF is truncated: the data ends before page %d does", number);
    ip_entry below;
    if (ip_directory_find(first, IP_TAG_SUB_PICTURES, &below) && ip_entry_is_integers(&below))
        for (size_t i = 0; steps > 0 && i < below.count; i++)
            if (ip_entry_integer(first, &below, i) >= first->block.size ||
                (ip_directory_at(first, ip_entry_integer(first, &below, i), &page) &&
                 ip_tiff_measure_pixels(&page, &steps).end > first->block.size))
                return ip_fail_truncated(error, "TIFF", "before its sub-pictures do");
    return true;
}

// ImageJ's slices may follow the first one, uncompressed, without directories of their own. A program that saves one
// slice of a stack may keep the description, so the file's size must agree.
uint64_t ip_tiff_count_slices(const ip_directory *first, ip_tiff_pixels pixels) {
    uint32_t compression = IP_TIFF_UNCOMPRESSED;
    ip_directory_integer(first, IP_TAG_COMPRESSION, &compression);
    bool has_room = compression == IP_TIFF_UNCOMPRESSED && pixels.size > 0 && first->block.size / 2 >= pixels.size;
    return has_room ? ip_tiff_described_pictures(first) : 1;
}

static bool has_depth_or_layers(const ip_directory *page) {
    ip_entry entry;
    uint32_t depth = 1;
    ip_directory_integer(page, TAG_DEPTH, &depth);
    return depth > 1 || ip_directory_find(page, TAG_LAYERS, &entry);
}

static void sort_tags(const ip_directory *first, ip_metadata *metadata) {
    size_t carried_size = 0;
    for (int index = 0; index < first->count; index++) {
        ip_entry entry;
        bool is_sound = ip_directory_entry(first, index, &entry);
        ip_tag_role role = ip_tiff_role_of(first, &entry, is_sound);
        if (role == IP_TAG_IS_LOST)
            metadata->uncarried =
                is_sound ? "a private tag that may point to further data" : "tags that cannot be read";
        metadata->has_remarks |= role == IP_TAG_REMARKS && entry.tag != IP_TAG_PAGE_NUMBER;
        metadata->has_placement |= role == IP_TAG_PLACES;
        if (role == IP_TAG_REMARKS || role == IP_TAG_PLACES) {
            metadata->remarks = first->block;
            carried_size += entry.value_size;
        }
    }
    if (carried_size > first->block.size) {
        metadata->remarks = (ip_bytes){0};
        metadata->uncarried = "tags that overlap each other";
    }
}

static void read_aspect(const ip_directory *first, ip_metadata *metadata) {
    const double finest = 10000;
    double x = 0, y = 0;
    if (!ip_directory_fractions(first, IP_TAG_X_RESOLUTION, 1, &x) ||
        !ip_directory_fractions(first, IP_TAG_Y_RESOLUTION, 1, &y))
        return;
    double scale = x == floor(x) && y == floor(y) && fmax(x, y) <= INT32_MAX ? 1 : finest / fmax(x, y);
    metadata->aspect_x = (uint32_t)lround(x * scale);
    metadata->aspect_y = (uint32_t)lround(y * scale);
}

static bool survey_file(const ip_directory *first, ip_header *header, ip_error *error) {
    int64_t steps = 0;
    ip_tiff_pixels pixels = ip_tiff_measure_pixels(first, &steps);
    if (!check_later_pages(first, error))
        return false;
    uint64_t slices = ip_tiff_count_slices(first, pixels);
    if (slices > 1 && first->block.size / slices < pixels.size)
        return ip_fail_truncated(error, "TIFF", "before its last slice does");
    ip_entry below;
    if (slices > 1 || ip_directory_link(first) || ip_directory_find(first, IP_TAG_SUB_PICTURES, &below) ||
        has_depth_or_layers(first))
        header->notes |= IP_NOTE_FIRST_FRAME;
    else if (pixels.is_listed && pixels.end <= first->block.size)
        ip_take_trailer(&header->metadata, ip_bytes_from(first->block, ip_max_size(pixels.end, ip_exif_extent(first))));
    return true;
}

static bool are_previews(const ip_directory *page, const ip_entry *below) {
    enum { MOST_LEVELS = 32 };
    bool are_all = ip_entry_is_integers(below) && below->count <= MOST_LEVELS;
    ip_directory level;
    for (size_t i = 0; are_all && i < below->count; i++)
        are_all = ip_directory_at(page, ip_entry_integer(page, below, i), &level) &&
                  ip_tiff_kind_of(&level) == IP_TIFF_PREVIEW;
    return are_all;
}

// The first page answers for what belongs to none.
static void survey_page(const ip_directory *directory, const ip_page *page, ip_header *header) {
    ip_metadata *metadata = &header->metadata;
    metadata->page_at = page->tiff.directory_at;
    metadata->page_is_big_endian = directory->big_endian;
    metadata->is_slice = page->all->is_stack;
    header->notes |= page->tiff.has_mask ? IP_NOTE_EXTRA_CHANNELS : 0;
    ip_entry below;
    bool has_sub_pictures = ip_directory_find(directory, IP_TAG_SUB_PICTURES, &below);
    if (has_depth_or_layers(directory) || (has_sub_pictures && !are_previews(directory, &below)))
        header->notes |= IP_NOTE_FIRST_FRAME;
    else if (has_sub_pictures)
        metadata->uncarried = IP_TIFF_PREVIEWS;
    if (page->number == 1) {
        metadata->uncarried = metadata->uncarried ? metadata->uncarried : page->all->uncarried;
        ip_take_trailer(metadata, page->all->trailer);
    }
}

bool ip_tiff_survey(const ip_directory *first, ip_arena *arena, ip_header *header, ip_error *error) {
    ip_metadata *metadata = &header->metadata;
    if (header->page)
        survey_page(first, header->page, header);
    else if (!survey_file(first, header, error))
        return false;
    metadata->icc = ip_directory_bytes(first, IP_TAG_ICC);
    metadata->xmp = ip_directory_bytes(first, IP_TAG_XMP);
    uint32_t highest = metadata->maximum;
    if (metadata->maximum && ip_directory_integer(first, TAG_MAXIMUM, &highest) && highest != metadata->maximum)
        metadata->uncarried = "the range that it states for its samples";
    read_aspect(first, metadata);
    if (!header->page || !header->page->tiff.shift) // else the first slice has them
        sort_tags(first, metadata);
    return ip_exif_from_tiff(first, arena, metadata, error);
}
