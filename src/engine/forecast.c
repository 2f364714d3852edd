#include "engine/forecast.h"

// Starting CUDA and leaving it again take 0.3 s on an H200, so a job that is hardly longer stays on the CPU.
static const double WORTH_A_GPU_SECONDS = 0.4;

// A fast core's time for a pixel of an ordinary job. Slower ones are found out by the clock, once the work has begun.
static const double SECONDS_A_PIXEL = 2e-9;

// Each thread's first images are slow with cold memory, so early measurements must clear a higher bar.
enum { COLD_IMAGES = 3, COLD_FACTOR = 3 };

void ip_forecast_guess(ip_forecast *forecast, uint64_t pixels_for_gpus) {
    if (forecast->measured)
        return;
    forecast->seconds += (double)pixels_for_gpus * SECONDS_A_PIXEL;
    forecast->samples++;
}

void ip_forecast_measure(ip_forecast *forecast, double seconds_for_gpus) {
    if (!forecast->measured)
        *forecast = (ip_forecast){.measured = true};
    forecast->seconds += seconds_for_gpus;
    forecast->samples++;
}

bool ip_forecast_wants_gpus(const ip_forecast *forecast, size_t images, int threads) {
    bool cold = forecast->measured && forecast->samples <= COLD_IMAGES * (size_t)threads;
    return forecast->samples > 0 && forecast->seconds / (double)forecast->samples * (double)images / threads >
                                        WORTH_A_GPU_SECONDS * (cold ? COLD_FACTOR : 1);
}
