#include "shared/measure/moments.h"

static ip_rect laplacian_reads(const ip_step *step, ip_rect target) {
    return ip_window_reads(step, target, 1, 1);
}

static const ip_operation gray_operation = {
    .name = "gray moments",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_gray_moments_rows),
    .gpu = IP_GPU(ip_gray_moments_launch),
    .measurement_words = IP_MOMENTS_WORDS,
};

const ip_operation ip_laplacian_moments_operation = {
    .name = "Laplacian moments",
    .kind = IP_KIND_MEASURE,
    .cpu = IP_VARIANTS(ip_laplacian_moments_rows),
    .gpu = IP_GPU(ip_laplacian_moments_launch),
    .reads = laplacian_reads,
    .measurement_words = IP_MOMENTS_WORDS,
};

static bool give_lines(ip_step *step, size_t lines) {
    if (step)
        step->cpu_scratch_size = lines * ip_gray_line_pitch(step->source.width);
    return step;
}

bool ip_add_gray_moments(ip_planner *planner, ip_error *error) {
    return give_lines(ip_add_step(planner, &gray_operation, ip_planner_shape(planner), 0, error), 1);
}

bool ip_add_laplacian_moments(ip_planner *planner, ip_error *error) {
    return give_lines(ip_add_step(planner, &ip_laplacian_moments_operation, ip_planner_shape(planner), 0, error), 3);
}

double ip_variance_of(ip_measurement moments) {
    uint64_t count = ip_max_size(moments.words[IP_MOMENTS_COUNT], 1);
    __int128_t sum = (int64_t)moments.words[IP_MOMENTS_SUM];
    __uint128_t spread = (__uint128_t)count * moments.words[IP_MOMENTS_SQUARES] - (__uint128_t)(sum * sum);
    return (double)spread / ((double)count * (double)count);
}
