// The sum of a window over a reflected sequence of n values, from four of its prefix sums, however often the window
// folds. With P(i) the sum of the first i values, the reflections continue P as
//
//     P(i) = P(1) - P(1 - i)                     before the start
//     P(i) = P(n) + P(n - 1) - P(2n - 1 - i)     after the end
//
// so every window is a combination of two prefixes within the sequence and the two mirror terms.
#pragma once

#include "common/launch.cuh"

struct ReflectedSum {
    int index[2], sign[2];
    int start_mirrors; // times P(1)
    int end_mirrors;   // times P(n) + P(n - 1)
};

// Whole periods of the sequence, which are the same for every window, and the radius that is left without them.
struct Periods {
    int start_mirrors, end_mirrors, radius;
};

__device__ __forceinline__ Periods whole_periods(int radius, int n) {
    if (n == 1)
        return {2 * radius, 0, 0};
    int period = 2 * (n - 1), count = 2 * (radius / period);
    return {-count, count, radius % period};
}

// For the radius that whole_periods leaves, so that no coefficient is beyond ±4.
__device__ __forceinline__ ReflectedSum reflected_sum(int centre, int radius, int n) {
    ReflectedSum sum = {{centre + radius + 1, centre - radius}, {1, -1}, 0, 0};
#pragma unroll
    for (int side = 0; side < 2; side++) {
        int &index = sum.index[side], &sign = sum.sign[side];
        for (; index < 0 || index > n; sign = -sign) {
            sum.start_mirrors += index < 0 ? sign : 0;
            sum.end_mirrors += index < 0 ? 0 : sign;
            index = index < 0 ? 1 - index : 2 * n - 1 - index;
        }
    }
    return sum;
}
