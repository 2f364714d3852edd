#include "shared/stencil/bell.h"

#include <math.h>

static const ip_operation bell_operation = {
    .name = "gaussian",
    .kind = IP_KIND_WINDOW,
    .cpu = IP_VARIANTS(ip_bell_rows),
    .gpu = IP_GPU(ip_bell_launch),
    .reads = ip_stencil_reads,
};

int ip_bell_reach(double sigma) {
    return (int)rint(6 * sigma + 1) / 2;
}

// Rounds from the edge inward, carrying the error. Outer weights that round to zero are left out of the radius.
static void derive_weights(ip_bell *bell, double sigma) {
    int reach = ip_bell_reach(sigma);
    double exponent = -0.5 / (sigma * sigma), tails = 0;
    for (int distance = reach; distance > 0; distance--)
        tails += exp(distance * distance * exponent);

    double scale = 1 / (2 * tails + 1), carried = 0;
    int centre = 256;
    for (int distance = reach; distance > 0; distance--) {
        double wanted = exp(distance * distance * exponent) * scale * 256 + carried;
        int weight = (int)rint(wanted);
        carried = wanted - weight;
        centre -= 2 * weight;
        bell->weights[distance] = (uint8_t)weight;
        if (weight > 0 && bell->radius == 0)
            bell->radius = distance;
    }
    bell->weights[0] = (uint8_t)centre; // 256 only with a radius of 0
}

bool ip_plan_bell(ip_planner *planner, double sigma, int amount, ip_error *error) {
    ip_bell bell = {.amount = amount};
    derive_weights(&bell, sigma);
    if (bell.radius == 0)
        return true;
    ip_step *step = ip_add_stencil(planner, &bell_operation, &bell, sizeof bell, error);
    if (!step)
        return false;
    step->variant = 2 * bell.radius + (amount != 0);
    step->cpu_scratch_size = IP_BELL_CPU_LINES * ip_line_length(step->source, bell.radius) * sizeof(uint32_t);
    return true;
}
