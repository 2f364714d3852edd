#include "dhash/dhash.h"

void IP_VARIANT(ip_dhash_rows)(const ip_task *task, int first, int end) {
    for (int index = first * IP_HASH_SIDE; index < end * IP_HASH_SIDE; index++)
        task->measurement[IP_HASH_BITS] |= ip_hash_bit(index, ip_dhash_is_set(&task->source, index));
    task->measurement[IP_HASH_IMAGES] += first == 0;
}
