// Finds medians by minima and maxima alone, for many samples at once. The including file first defines the type
// `ip_ranked` and its functions `ip_lesser` and `ip_greater`.
//
// Sizes must be constants: the loops then unroll, and the compiler drops each comparison that the median does not need.
#pragma once

#include "median/median.h"

#ifdef __CUDACC__
#define IP_NETWORK static __device__ __forceinline__
#define IP_UNROLL _Pragma("unroll")
#else
#define IP_NETWORK IP_SPECIALISED
#define IP_UNROLL _Pragma("GCC unroll 64")
#endif

enum { IP_NETWORK_LEVELS = 5, IP_NETWORK_SIZE = 1 << IP_NETWORK_LEVELS };

IP_NETWORK void ip_order(ip_ranked *low, ip_ranked *high) {
    ip_ranked lesser = ip_lesser(*low, *high);
    *high = ip_greater(*low, *high);
    *low = lesser;
}

// Batcher's odd-even merge sort.
IP_NETWORK void ip_sort(ip_ranked *values, int count) {
    if (count == 3) { // the same, but each extreme alone takes only two steps
        ip_ranked low = ip_lesser(values[0], values[1]), high = ip_greater(values[0], values[1]);
        values[0] = ip_lesser(low, values[2]);
        values[1] = ip_greater(low, ip_lesser(high, values[2]));
        values[2] = ip_greater(high, values[2]);
        return;
    }
    IP_UNROLL
    for (int level = 0; level < IP_NETWORK_LEVELS; level++) {
        IP_UNROLL
        for (int step = 0; step < IP_NETWORK_LEVELS; step++) {
            int run = 1 << level, gap = run >> step;
            IP_UNROLL
            for (int low = 0; low < count; low++) {
                bool one_merge = low + gap < count && low / (2 * run) == (low + gap) / (2 * run);
                if (run < count && gap > 0 && one_merge && ((low & gap) != 0) == (step > 0))
                    ip_order(&values[low], &values[low + gap]);
            }
        }
    }
}

// The median of `side` lists of `side` values, each already sorted: neighbouring windows share those.
//
// Sorting across the lists leaves them sorted. A value then has a known number of others below and above it, which
// rules out as many from the top as from the bottom; the median of the rest is the window's.
IP_NETWORK ip_ranked ip_median_of_sorted(ip_ranked lists[][IP_MEDIAN_MAX_SIDE], int side) {
    ip_ranked candidates[IP_NETWORK_SIZE];
    int count = 0, half = (side * side + 1) / 2;
    IP_UNROLL
    for (int rank = 0; rank < side; rank++) {
        ip_ranked across[IP_MEDIAN_MAX_SIDE];
        IP_UNROLL
        for (int list = 0; list < side; list++)
            across[list] = lists[list][rank];
        ip_sort(across, side);
        IP_UNROLL
        for (int list = 0; list < side; list++)
            if ((rank + 1) * (list + 1) <= half && (side - rank) * (side - list) <= half)
                candidates[count++] = across[list];
    }
    count = side == 3 ? 3 : side == 5 ? 13 : 29; // as counted, but known before the loops unroll
    ip_sort(candidates, count);
    return candidates[count / 2];
}
