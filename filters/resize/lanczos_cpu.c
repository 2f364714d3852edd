// Two sines a tap would take longer than resizing a small image. So the weights are estimated, and a target's are
// computed with the sines only when one of them lies so near a half that it may have been rounded the wrong way.
#include "resize/weights.h"
#include "shared/simd/vector.h"

enum { LANES = IP_VECTOR_BYTES / sizeof(double) };
_Static_assert((int)LANES <= (int)IP_LANCZOS_SLACK, "whole vectors are stored");

typedef double doubles __attribute__((vector_size(IP_VECTOR_BYTES)));
typedef int64_t masks __attribute__((vector_size(IP_VECTOR_BYTES)));
typedef int ints __attribute__((vector_size(IP_VECTOR_BYTES / 2)));

static double sinc(double x) {
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

static double lanczos(double x) {
    return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
}

static void compute_weights(ip_footprint footprint, double *responses, int *weights) {
    double total = 0;
    for (int tap = 0; tap < footprint.pixels.count; tap++)
        total += responses[tap] = lanczos(ip_tap_place(footprint, tap));
    for (int tap = 0; tap < footprint.pixels.count; tap++)
        weights[tap] = ip_whole_weight(responses[tap], total);
}

// Within 1e-12 from -3 to 3: Taylor's series of sinc(x / 3), and from it sinc(x) by the triple-angle formula.
IP_SPECIALISED doubles estimate_lanczos(doubles x) {
    enum { TERMS = 11 };
    double terms[TERMS] = {1};
#pragma GCC unroll 11
    for (int i = 1; i < TERMS; i++)
        terms[i] = -terms[i - 1] / (2 * i * (2 * i + 1));
    doubles angle_squared = x * x * (M_PI * M_PI / 9), fourth = angle_squared * angle_squared;
    doubles even = fourth * terms[TERMS - 1], odd = {0};
#pragma GCC unroll 4
    for (int i = TERMS - 3; i > 0; i -= 2) {
        even = (even + terms[i]) * fourth;
        odd = (odd + terms[i + 1]) * fourth;
    }
    doubles third = (even + 1) + (odd + terms[1]) * angle_squared, square = third * third;
    return square * (1 - angle_squared * (4.0 / 3) * square);
}

IP_SPECIALISED bool estimate_weights(ip_footprint footprint, double *responses, int *weights) {
    int count = footprint.pixels.count;
    doubles taps = {0}, sums = {0};
    for (int lane = 0; lane < LANES; lane++)
        taps[lane] = lane;
    for (int tap = 0; tap < count; tap += LANES, taps += (double)LANES) {
        doubles places = (taps + (double)footprint.pixels.first - footprint.centre + 0.5) * footprint.inverse_stretch;
        doubles estimates = (doubles)((masks)estimate_lanczos(places) & (taps < (double)count));
        memcpy(responses + tap, &estimates, sizeof estimates);
        sums += estimates;
    }
    double total = 0;
    for (int lane = 0; lane < LANES; lane++)
        total += sums[lane];
    masks doubts = {0};
    for (int tap = 0; tap < count; tap += LANES) {
        const double rounder = 0x1.8p52; // a sum with it has no fraction
        doubles scaled = (doubles)ip_load(responses + tap) * ((1 << IP_WEIGHT_BITS) / total);
        doubles rounded = scaled + rounder - rounder, error = scaled - rounded;
        doubts |= error * error > 0.4999 * 0.4999;
        ints whole = __builtin_convertvector(rounded, ints);
        memcpy(weights + tap, &whole, sizeof whole);
    }
    return !ip_any_bit((ip_vector)doubts);
}

// So nearly that one's estimates serve the other.
static bool are_mirror_images(ip_footprint a, ip_footprint b) {
    return a.pixels.count == b.pixels.count && fabs(ip_tap_place(a, 0) + ip_tap_place(b, b.pixels.count - 1)) < 4e-12;
}

// Beyond the axis's middle, a target mostly has the weights of its opposite, reversed.
static bool copy_opposite(const ip_resize_pass *pass, int target, ip_footprint footprint, const bool *certain,
                          int *weights) {
    ip_resize_axis axis = pass->axis;
    int skipped = pass->direction > 0 ? axis.first : axis.target - axis.first - axis.count;
    int opposite = axis.target - 1 - 2 * skipped - target, count = footprint.pixels.count;
    if (opposite < 0 || opposite >= target || !certain[opposite] ||
        !are_mirror_images(footprint, ip_footprint_of(pass, opposite)))
        return false;
    const int *from = weights - (size_t)(target - opposite) * (size_t)pass->most_taps;
    for (int tap = 0; tap < count; tap++)
        weights[tap] = from[count - 1 - tap];
    return true;
}

void IP_VARIANT(ip_list_lanczos)(ip_resize_pass *pass, void *workspace) {
    const ip_resize_pass parameters = *pass; // which the compiler then knows to stay the same
    double *responses = workspace;
    bool *certain = (bool *)(responses + parameters.most_taps + IP_LANCZOS_SLACK);
    int *weights = (int *)ip_listed_weights(pass);
    for (int target = 0; target < parameters.axis.count; target++, weights += parameters.most_taps) {
        ip_footprint footprint = ip_footprint_of(&parameters, target);
        certain[target] = copy_opposite(&parameters, target, footprint, certain, weights) ||
                          estimate_weights(footprint, responses, weights);
        if (!certain[target])
            compute_weights(footprint, responses, weights);
    }
}
