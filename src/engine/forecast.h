// Whether the work to come would pay for starting a GPU.
#pragma once

#include "core/portable.h"

// The CPU time that a GPU would spare an image. Zeroed, it knows nothing.
typedef struct ip_forecast {
    double seconds; // summed over the samples
    size_t samples;
    bool measured; // by the clock; guesses count only until then
} ip_forecast;

void ip_forecast_guess(ip_forecast *forecast, uint64_t pixels_for_gpus);
void ip_forecast_measure(ip_forecast *forecast, double seconds_for_gpus);

// `images` are those that no thread has begun.
bool ip_forecast_wants_gpus(const ip_forecast *forecast, size_t images, int threads);
