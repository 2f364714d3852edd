// What the perceptual hashes share: 64 bits that are taken from a small gray copy of the image.
#pragma once

#include "shared/measure/side.h"

IP_BEGIN_C

// A whole set has no hash, so the images are counted.
enum { IP_HASH_IMAGES, IP_HASH_BITS, IP_HASH_WORDS };
enum { IP_HASH_SIDE = 8, IP_HASH_SIZE = IP_HASH_SIDE * IP_HASH_SIDE };

// Of one image's `phash` or `dhash`: the number that its row has in hexadecimal.
static inline uint64_t ip_hash_of(ip_measurement measurement) {
    return measurement.words[IP_HASH_BITS];
}

// The bits go by rows, from the highest down.
IP_SHARED uint64_t ip_hash_bit(int index, bool set) {
    return (uint64_t)set << (IP_HASH_SIZE - 1 - index);
}

// As Pillow's convert("L") and resize with Lanczos.
bool ip_add_small_gray(ip_planner *side, int width, int height, ip_error *error);

void ip_hash_write_json(ip_measurement measurement, ip_text *json);
void ip_hash_show(ip_measurement measurement, int columns, ip_text *text);

IP_END_C
