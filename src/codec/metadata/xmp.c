#include "codec/metadata/xmp.h"

#include "codec/metadata/tag_numbers.h"

#include <stdio.h>

typedef struct name_space {
    const char *address, *usual_prefix;
} name_space;

static const name_space TIFF = {"http://ns.adobe.com/tiff/1.0/", "tiff"};
static const name_space EXIF = {"http://ns.adobe.com/exif/1.0/", "exif"};
static const name_space BASIC = {"http://ns.adobe.com/xap/1.0/", "xmp"};
static const name_space PHOTOSHOP = {"http://ns.adobe.com/photoshop/1.0/", "photoshop"};
static const name_space CAMERA = {"http://ns.google.com/photos/1.0/camera/", "GCamera"};

// These tell only of thumbnails, and of what follows the picture in its file.
static const name_space OF_ATTACHMENTS[] = {
    {"http://ns.adobe.com/xap/1.0/g/img/", "xmpGImg"},
    {"http://ns.google.com/photos/1.0/container/", "Container"},
    {"http://ns.google.com/photos/1.0/container/item/", "Item"},
    {"http://ns.adobe.com/hdr-gain-map/1.0/", "hdrgm"},
    {"http://ns.apple.com/HDRGainMap/1.0/", "HDRGainMap"},
};

enum { LONGEST_PREFIX = 32, NAME_ROOM = 64 };

// An attribute, tiff:Orientation="6", or an element, <tiff:Orientation>6</tiff:Orientation>.
typedef struct property {
    size_t start, end;
    size_t value_start, value_end; // both 0 for an element that closes itself
} property;

static bool is_space(uint8_t byte) {
    return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

static bool is_in_name(uint8_t byte) {
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' ||
           byte == '-' || byte == '.';
}

static size_t skip(ip_bytes text, size_t at, bool (*is_skipped)(uint8_t)) {
    while (at < text.size && is_skipped(text.data[at]))
        at++;
    return at;
}

// The prefix that the packet declares for the name space.
static ip_bytes prefix_of(ip_bytes xmp, name_space space) {
    ip_bytes address = ip_bytes_of(space.address), keyword = IP_LITERAL("xmlns:");
    for (size_t at = 0; (at = ip_bytes_find(xmp, at, address)) < xmp.size; at++) {
        if (at < 2 || xmp.data[at - 2] != '=' ||
            !ip_bytes_match(xmp, at + address.size, (ip_bytes){xmp.data + at - 1, 1}))
            continue;
        size_t end = at - 2, start = end;
        while (start > 0 && end - start < LONGEST_PREFIX && is_in_name(xmp.data[start - 1]))
            start--;
        if (start >= keyword.size && start < end && ip_bytes_match(xmp, start - keyword.size, keyword))
            return (ip_bytes){xmp.data + start, end - start};
    }
    return ip_bytes_of(space.usual_prefix);
}

static ip_bytes qualified(ip_bytes xmp, name_space space, const char *local, uint8_t room[NAME_ROOM]) {
    uint8_t *end = ip_put_bytes(ip_put_bytes(room, prefix_of(xmp, space)), IP_LITERAL(":"));
    return (ip_bytes){room, (size_t)(ip_put_bytes(end, ip_bytes_of(local)) - room)};
}

static bool read_element(ip_bytes xmp, size_t name_at, size_t name_end, property *found) {
    size_t opening_end = ip_bytes_find(xmp, name_end, IP_LITERAL(">"));
    if (opening_end == xmp.size)
        return false;
    *found = (property){.start = name_at - 1, .end = opening_end + 1};
    if (xmp.data[opening_end - 1] == '/')
        return true;
    ip_bytes name = {xmp.data + name_at, name_end - name_at};
    for (size_t at = opening_end; (at = ip_bytes_find(xmp, at, IP_LITERAL("</"))) < xmp.size; at++) {
        if (!ip_bytes_match(xmp, at + 2, name))
            continue;
        size_t end = skip(xmp, at + 2 + name.size, is_space);
        if (ip_bytes_match(xmp, end, IP_LITERAL(">"))) {
            *found = (property){found->start, end + 1, opening_end + 1, at};
            return true;
        }
    }
    return false;
}

static bool read_attribute(ip_bytes xmp, size_t name_at, size_t equals_at, property *found) {
    size_t quote = skip(xmp, equals_at + 1, is_space);
    if (quote == xmp.size || (xmp.data[quote] != '"' && xmp.data[quote] != '\''))
        return false;
    size_t end = ip_bytes_find(xmp, quote + 1, (ip_bytes){xmp.data + quote, 1});
    *found = (property){name_at - 1, end + 1, quote + 1, end};
    return end < xmp.size;
}

// A name that ends in a colon stands for all with that prefix. The search ends where the text is not well formed.
static bool find_property(ip_bytes xmp, size_t from, ip_bytes name, property *found) {
    for (size_t at = from; at < xmp.size && (at = ip_bytes_find(xmp, at + 1, name)) < xmp.size;) {
        size_t end = at + name.size;
        if (name.data[name.size - 1] != ':' && end < xmp.size && is_in_name(xmp.data[end]))
            continue;
        if (xmp.data[at - 1] == '<')
            return read_element(xmp, at, skip(xmp, end, is_in_name), found);
        if (!is_space(xmp.data[at - 1]))
            continue;
        size_t next = skip(xmp, skip(xmp, end, is_in_name), is_space);
        if (ip_bytes_match(xmp, next, IP_LITERAL("=")))
            return read_attribute(xmp, at, next, found);
    }
    return false;
}

static ip_bytes value_of(ip_bytes xmp, name_space space, const char *local) {
    uint8_t room[NAME_ROOM];
    property found;
    if (!find_property(xmp, 0, qualified(xmp, space, local, room), &found))
        return (ip_bytes){0};
    ip_bytes value = {xmp.data + found.value_start, found.value_end - found.value_start};
    return ip_bytes_from(value, skip(value, 0, is_space));
}

int ip_xmp_orientation(ip_bytes xmp) {
    if (!ip_bytes_contain(xmp, IP_LITERAL(":Orientation")))
        return 1;
    ip_bytes value = value_of(xmp, TIFF, "Orientation");
    bool is_digit = value.size && value.data[0] >= '1' && value.data[0] <= '8';
    return is_digit && skip(value, 1, is_space) == value.size ? value.data[0] - '0' : 1;
}

typedef struct editor {
    ip_bytes xmp;
    ip_arena *arena;
    bool failed;
} editor;

// Gives each property of that name the value, or removes it when `value` is NULL.
static void replace(editor *self, ip_bytes name, const ip_bytes *value) {
    ip_bytes xmp = self->xmp;
    property found;
    size_t count = 0;
    for (size_t at = 0; find_property(xmp, at, name, &found); at = found.end)
        count++;
    if (count == 0)
        return;
    uint8_t *start = ip_arena_take(self->arena, xmp.size + (value ? count * value->size : 0));
    self->failed |= !start;
    if (!start)
        return;
    uint8_t *next = start;
    size_t copied = 0;
    for (size_t at = 0; find_property(xmp, at, name, &found); at = found.end) {
        if (value && !found.value_start)
            continue;
        next = ip_put_bytes(next, (ip_bytes){xmp.data + copied, (value ? found.value_start : found.start) - copied});
        next = value ? ip_put_bytes(next, *value) : next;
        copied = value ? found.value_end : found.end;
    }
    self->xmp = (ip_bytes){start, (size_t)(ip_put_bytes(next, ip_bytes_from(xmp, copied)) - start)};
}

static void set(editor *self, name_space space, const char *local, const ip_bytes *value) {
    uint8_t room[NAME_ROOM];
    replace(self, qualified(self->xmp, space, local, room), value);
}

static void set_number(editor *self, name_space space, const char *local, int number) {
    char digits[16];
    snprintf(digits, sizeof digits, "%d", number);
    ip_bytes value = ip_bytes_of(digits);
    set(self, space, local, &value);
}

static void remove_name_space(editor *self, name_space space) {
    uint8_t room[NAME_ROOM];
    if (!ip_bytes_contain(self->xmp, ip_bytes_of(space.address)))
        return;
    uint8_t *end = ip_put_bytes(ip_put_bytes(room, IP_LITERAL("xmlns:")), prefix_of(self->xmp, space));
    set(self, space, "", NULL);
    replace(self, (ip_bytes){room, (size_t)(end - room)}, NULL);
}

static void swap_resolutions(editor *self) {
    enum { LONGEST_FRACTION = 32 };
    ip_bytes x = value_of(self->xmp, TIFF, "XResolution"), y = value_of(self->xmp, TIFF, "YResolution");
    if (x.size && y.size && x.size <= LONGEST_FRACTION && y.size <= LONGEST_FRACTION) {
        set(self, TIFF, "XResolution", &y);
        set(self, TIFF, "YResolution", &x);
    }
}

static void state_dpi(editor *self, int dpi) {
    char digits[16];
    snprintf(digits, sizeof digits, "%d/1", dpi);
    ip_bytes fraction = ip_bytes_of(digits);
    set(self, TIFF, "XResolution", &fraction);
    set(self, TIFF, "YResolution", &fraction);
    set_number(self, TIFF, "ResolutionUnit", IP_TIFF_INCH);
}

static void state_srgb(editor *self) {
    set_number(self, EXIF, "ColorSpace", 1);
    set(self, EXIF, "Gamma", NULL);
    set(self, PHOTOSHOP, "ICCProfile", NULL);
    set(self, TIFF, "WhitePoint", NULL);
    set(self, TIFF, "PrimaryChromaticities", NULL);
    set(self, TIFF, "TransferFunction", NULL);
}

bool ip_xmp_for_output(ip_bytes xmp, const ip_metadata *output, const ip_destination *destination, ip_arena *arena,
                       ip_bytes *edited, ip_error *error) {
    enum { GRAY_MODE = 1, RGB_MODE = 3 };
    editor self = {xmp, arena, false};
    ip_shape shape = destination->shape;
    set(&self, BASIC, "Thumbnails", NULL);
    for (size_t i = 0; i < IP_COUNT_OF(OF_ATTACHMENTS); i++)
        remove_name_space(&self, OF_ATTACHMENTS[i]);
    set_number(&self, CAMERA, "MotionPhoto", 0);
    set_number(&self, CAMERA, "MicroVideo", 0);
    set_number(&self, TIFF, "Orientation", output->orientation);
    set_number(&self, TIFF, "ImageWidth", shape.width);
    set_number(&self, TIFF, "ImageLength", shape.height);
    set_number(&self, EXIF, "PixelXDimension", shape.width);
    set_number(&self, EXIF, "PixelYDimension", shape.height);
    set_number(&self, PHOTOSHOP, "ColorMode", shape.channels < 3 ? GRAY_MODE : RGB_MODE);
    if (destination->dpi)
        state_dpi(&self, destination->dpi);
    else if (destination->changes.swapped_axes)
        swap_resolutions(&self);
    if (destination->changes.in_srgb)
        state_srgb(&self);
    *edited = self.xmp;
    return !self.failed || ip_fail_memory(error);
}
