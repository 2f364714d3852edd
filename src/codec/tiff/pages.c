// Follows a TIFF's chain of directories, and tells its pages from previews and masks.
#include "codec/metadata/exif.h"
#include "codec/metadata/tiff_tags.h"
#include "codec/pages/list.h"
#include "codec/tiff/survey.h"

typedef struct walk {
    ip_pages *pages;
    bool takes_previews;
    int64_t steps; // counts down, since directories may overlap or share their lists
    uint64_t end;  // of all that was seen
} walk;

static bool fail_truncated(const walk *self, ip_error *error) {
    (void)ip_fail_truncated(error, "TIFF", "before this page does");
    return ip_blame_page(self->pages->count + 1, error);
}

static bool fail_damaged(const walk *self, const char *cause, ip_error *error) {
    (void)ip_fail_damaged(error, "TIFF", cause);
    return ip_blame_page(self->pages->count + 1, error);
}

static bool add_slices(walk *self, const ip_directory *first, ip_tiff_pixels pixels, ip_error *error) {
    uint64_t slices = ip_tiff_count_slices(first, pixels);
    for (uint64_t slice = 1; slice < slices; slice++) {
        uint64_t shift = slice * pixels.size;
        if (pixels.end + shift > first->block.size)
            return fail_truncated(self, error);
        self->end = ip_max_size(self->end, pixels.end + shift);
        if (!ip_pages_add(self->pages, (ip_page){.tiff = {ip_directory_offset(first), shift}}, error))
            return false;
    }
    return true;
}

static bool visit(walk *self, const ip_directory *found, bool is_first, ip_error *error) {
    ip_pages *pages = self->pages;
    ip_tiff_pixels pixels = ip_tiff_measure_pixels(found, &self->steps);
    // The first page's pixels are libtiff's to judge, as they are when it is read alone.
    if (!is_first && (ip_tiff_lacks_lists(found) || pixels.end > pages->file.size))
        return fail_truncated(self, error);
    if (self->steps < 0)
        return fail_damaged(self, "its directories overlap each other", error);
    self->end = ip_max_size(ip_max_size(self->end, ip_exif_extent(found)), pixels.is_listed ? pixels.end : SIZE_MAX);
    ip_entry below;
    if (ip_directory_find(found, IP_TAG_SUB_PICTURES, &below))
        self->end = SIZE_MAX;

    ip_tiff_kind kind = ip_tiff_kind_of(found);
    if (kind == IP_TIFF_MASK && pages->count) {
        pages->list[pages->count - 1].tiff.has_mask = true;
        return true;
    }
    if (kind == IP_TIFF_PREVIEW && !self->takes_previews) {
        pages->uncarried = IP_TIFF_PREVIEWS;
        return true;
    }
    return ip_pages_add(pages, (ip_page){.tiff = {ip_directory_offset(found)}}, error) &&
           (!is_first || ip_directory_link(found) >= IP_TIFF_HEADER_SIZE || add_slices(self, found, pixels, error));
}

// tifffile ends a stack with spare copies of the values that its directories share.
static void pass_spare_values(walk *self, const ip_directory *last) {
    ip_entry entry;
    for (int index = 0; index < last->count && self->steps > 0; index++) {
        if (!ip_directory_entry(last, index, &entry) || entry.value_at >= last->entries_at)
            continue;
        self->steps -= (int64_t)entry.value_size;
        if (ip_bytes_match(last->block, self->end, (ip_bytes){last->block.data + entry.value_at, entry.value_size}))
            self->end += ip_round_up(entry.value_size, 2);
    }
}

// A ring is found as in Brent's method: by coming back to a mark that moves ever more rarely.
static bool follow_chain(walk *self, ip_directory at, ip_error *error) {
    uint64_t mark = 0;
    for (uint64_t count = 1;; count++) {
        if (!visit(self, &at, count == 1, error))
            return false;
        mark = count & (count - 1) ? mark : ip_directory_offset(&at);
        uint64_t link = ip_directory_link(&at);
        if (link < IP_TIFF_HEADER_SIZE) {
            pass_spare_values(self, &at);
            return true;
        }
        if (link == mark)
            return ip_fail_damaged(error, "TIFF", "its directories form a loop");
        if (!ip_directory_at(&at, link, &at))
            return fail_truncated(self, error);
    }
}

static bool describes_stack(ip_directory first) {
    ip_entry entry;
    first.is_page = true;
    return ip_directory_find(&first, IP_TAG_DESCRIPTION, &entry) && ip_tiff_tells_of_all_pages(&first, entry.tag) &&
           ip_tiff_role_of(&first, &entry, true) != IP_TAG_STORES;
}

bool ip_tiff_list_pages(ip_pages *pages, ip_error *error) {
    ip_directory first;
    if (!ip_directory_first_of_file(pages->file, &first))
        return true; // reading it says why
    walk self = {pages, .steps = (int64_t)pages->file.size};
    if (!follow_chain(&self, first, error))
        return false;
    if (pages->count == 0) { // so they are previews of nothing
        self = (walk){pages, true, (int64_t)pages->file.size};
        pages->uncarried = NULL;
        if (!follow_chain(&self, first, error))
            return false;
    }
    pages->is_stack = describes_stack(first);
    pages->trailer = ip_bytes_from(pages->file, ip_min_size(self.end, pages->file.size));
    return true;
}
