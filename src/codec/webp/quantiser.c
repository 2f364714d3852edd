// The start of VP8's frame header, as RFC 6386 lays it out. libwebp does not tell what it holds.
#include "codec/webp/quantiser.h"

// An arithmetic decoder for bits that are all as likely 0 as 1.
typedef struct decoder {
    ip_bytes data;
    size_t next_bit;
    uint32_t value, range;
} decoder;

static void shift_in(decoder *self) {
    size_t at = self->next_bit++;
    self->value = (self->value << 1 | (at / 8 < self->data.size ? self->data.data[at / 8] >> (7 - at % 8) & 1U : 0));
}

static int read_bits(decoder *self, int count) {
    int number = 0;
    while (count--) {
        uint32_t split = (self->range + 1) / 2;
        bool bit = self->value >= split;
        self->value -= bit ? split : 0;
        for (self->range = bit ? self->range - split : split; self->range < 128; self->range *= 2)
            shift_in(self);
        number = number << 1 | bit;
    }
    return number;
}

// The sum of `count` fields, each of which is a flag and then, if that is set, a size and perhaps a sign.
static int read_optional(decoder *self, int count, int bits, bool has_sign) {
    int sum = 0;
    while (count--) {
        if (!read_bits(self, 1))
            continue;
        int size = read_bits(self, bits);
        sum += has_sign && read_bits(self, 1) ? -size : size;
    }
    return sum;
}

int ip_webp_quantiser(ip_bytes frame) {
    enum { PLAIN_BYTES = 10, SEGMENTS = 4 };
    decoder self = {ip_bytes_from(frame, ip_min_size(PLAIN_BYTES, frame.size)), .range = 255};
    for (int i = 0; i < 8; i++)
        shift_in(&self);
    read_bits(&self, 2); // colour space and clamping
    int segments_sum = 0;
    bool segments_are_absolute = false;
    if (read_bits(&self, 1)) {
        bool has_map = read_bits(&self, 1);
        if (read_bits(&self, 1)) {
            segments_are_absolute = read_bits(&self, 1);
            segments_sum = read_optional(&self, SEGMENTS, 7, true);
            read_optional(&self, SEGMENTS, 6, true); // their filters
        }
        read_optional(&self, has_map ? 3 : 0, 8, false);
    }
    read_bits(&self, 10); // the filter's type, level and sharpness
    bool adjusts_filter = read_bits(&self, 1);
    if (adjusts_filter && read_bits(&self, 1))
        read_optional(&self, 8, 6, true);
    read_bits(&self, 2); // partitions
    int base = read_bits(&self, 7);
    return ip_clamp((segments_are_absolute ? 0 : base) + segments_sum / SEGMENTS, 0, 127);
}
