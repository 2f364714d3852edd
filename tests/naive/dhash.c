#include "support/naive_hash.h"

ip_image naive_dhash(const ip_image *source, const naive_context *context) {
    ip_image small = naive_small_gray(source, 9, 8, context);
    for (int y = 0; y < 8; y++)
        for (int x = 0; x < 8; x++)
            naive_add_hash_bit(*naive_at(&small, x, y, 0) < *naive_at(&small, x + 1, y, 0), context);
    return *source;
}
