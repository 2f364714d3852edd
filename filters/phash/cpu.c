#include "phash/phash.h"

// A side step is called once, for all its rows.
void IP_VARIANT(ip_phash_rows)(const ip_task *task, int first, int end) {
    const ip_phash_basis *basis = task->asset;
    double coefficients[IP_HASH_SIZE] = {0};
    for (int y = first; y < end; y++) {
        const uint8_t *row = ip_row(&task->source, y);
        double along[IP_HASH_SIDE] = {0};
        for (int x = 0; x < IP_PHASH_SIDE; x++)
            for (int u = 0; u < IP_HASH_SIDE; u++)
                along[u] += row[x] * basis->cosines[x][u];
        for (int v = 0; v < IP_HASH_SIDE; v++)
            for (int u = 0; u < IP_HASH_SIDE; u++)
                coefficients[v * IP_HASH_SIDE + u] += along[u] * basis->cosines[y][v];
    }
    for (int index = 0; index < IP_HASH_SIZE; index++)
        task->measurement[IP_HASH_BITS] |= ip_hash_bit(index, ip_phash_is_set(coefficients, index));
    task->measurement[IP_HASH_IMAGES] = 1;
}
