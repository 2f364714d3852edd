// The numbers were fitted to photographs, as docs/internals/jpeg.md describes.
#include "codec/jpeg/perceptual/model.h"

#include "codec/jpeg/zigzag.h"

#include <math.h>

enum { STEP_KNOTS = 7, ZONE_KNOTS = 3, USUAL_SCALE = 31 }; // that of quality 85

// Straight lines between knots, and level beyond them.
static double curve_at(const double *places, const double *values, int count, double place) {
    int i = 1;
    while (i < count - 1 && place > places[i])
        i++;
    double share = (place - places[i - 1]) / (places[i] - places[i - 1]);
    return values[i - 1] + (values[i] - values[i - 1]) * (share < 0 ? 0 : share > 1 ? 1 : share);
}

// In half cycles across eight pixels, for samples that are `across` and `down` pixels large.
static double frequency_of(int k, int across, int down) {
    int column = IP_JPEG_ZIGZAG[k] % IP_JPEG_BLOCK_SIDE, row = IP_JPEG_ZIGZAG[k] / IP_JPEG_BLOCK_SIDE;
    double u = (double)column / across, v = (double)row / down;
    return sqrt(u * u + v * v);
}

typedef struct step_curve {
    double frequencies[STEP_KNOTS];
    double steps[STEP_KNOTS];  // at the usual scale, in 4:2:0
    double powers[STEP_KNOTS]; // of the scale, by which they grow
} step_curve;

static const step_curve STEP_CURVES[IP_JPEG_MAX_COMPONENTS] = {
    {{0, 1, 2, 3, 4.5, 7, 10}, {3.2, 4.7, 7.8, 9.8, 12.9, 14.4, 18.3}, {0.92, 0.89, 0.85, 0.87, 0.89, 0.94, 0.94}},
    {{0, 0.5, 1, 2, 3, 5, 10}, {2.2, 3.8, 6.7, 15.8, 20.5, 21.6, 28.3}, {1.13, 1.05, 0.98, 0.84, 0.85, 0.86, 0.88}},
    {{0, 0.5, 1, 2, 3, 5, 10}, {3.4, 4.7, 6.8, 10.8, 14.5, 16.6, 23.6}, {1.13, 1.05, 0.98, 0.84, 0.85, 0.86, 0.88}},
};

// Without subsampling the standard tables look better, so these are finer to match.
static double coarseness_of(int channels, const ip_jpeg_coding *coding) {
    int pixels = coding->across * coding->down;
    double matching = channels == 1 ? 0.82 : pixels == 1 ? 0.77 : pixels == 2 ? 0.88 : 1;
    return matching * coding->perceptual_scale / USUAL_SCALE;
}

void ip_jpeg_set_perceptual_steps(int channels, ip_jpeg_coding *coding) {
    double coarseness = coarseness_of(channels, coding);
    coding->table_count = IP_JPEG_MAX_COMPONENTS;
    for (int component = 0; component < IP_JPEG_MAX_COMPONENTS; component++) {
        const step_curve *curve = &STEP_CURVES[component];
        int across = component ? coding->across : 1, down = component ? coding->down : 1;
        // A smaller sample's error covers fewer pixels.
        double spread = component ? pow(4. / (across * down), 0.28) : 1, knots[STEP_KNOTS];
        for (int i = 0; i < STEP_KNOTS; i++)
            knots[i] = spread * curve->steps[i] * pow(coarseness, curve->powers[i]);
        for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
            double step = curve_at(curve->frequencies, knots, STEP_KNOTS, frequency_of(k, across, down));
            coding->steps[component][k] = (uint16_t)ip_clamp((int)(step + 0.5), 1, UINT8_MAX);
        }
    }
}

// All in steps. A width is what a zone has beyond the half step of plain rounding.
typedef struct zone_model {
    double widths[ZONE_KNOTS], growth[ZONE_KNOTS];
    double coarseness_width; // for each factor of e in the scale
    double run_width;        // after the dearest run
    double rounding_width;   // between any two values
    double coarse_weight, fine_weight, level_weight, flatness;
} zone_model;

static const double ZONE_FREQUENCIES[ZONE_KNOTS] = {1, 3, 7};

static const zone_model ZONE_MODELS[2] = {
    {.widths = {0, 0.1, 0.14},
     .growth = {0, 0.7, 0.59},
     .coarseness_width = 0.023,
     .run_width = 0.16,
     .rounding_width = 0.039,
     .coarse_weight = 0.069,
     .fine_weight = -0.074,
     .level_weight = 0.034,
     .flatness = 0.146},
    {.widths = {0, 0.11, 0.14},
     .growth = {0.5, 0.92, 1.35},
     .coarseness_width = 0.068,
     .run_width = 0.12,
     .rounding_width = 0.025,
     .coarse_weight = 0.018,
     .fine_weight = -0.019,
     .level_weight = 0.000,
     .flatness = 0.029},
};

// Halving a direction, and the decoder's smooth doubling, together weaken its frequency f to (3 + cos(f pi / 8)) / 4.
// These undo that, as far as it pays.
static const double SHARPENING[IP_JPEG_BLOCK_SIDE] = {1, 1.02, 1.08, 1.18, 1.33, 1.4, 1.4, 1.4};

static double gain_of(const ip_jpeg_coding *coding, int component, int k) {
    int place = IP_JPEG_ZIGZAG[k];
    return (component && coding->across == 2 ? SHARPENING[place % IP_JPEG_BLOCK_SIDE] : 1) *
           (component && coding->down == 2 ? SHARPENING[place / IP_JPEG_BLOCK_SIDE] : 1);
}

static int32_t fixed(double value, int bits) {
    return (int32_t)lround(value * (1 << bits));
}

void ip_jpeg_set_zones(const ip_jpeg_coding *coding, int component, ip_jpeg_zones *zones) {
    enum { FULL_STRENGTH_SCALE = 5 }; // above quality 98 the steps run out, so the zones close instead
    const zone_model *model = &ZONE_MODELS[component > 0];
    double strength = fmin((coding->perceptual_scale - 1.) / (FULL_STRENGTH_SCALE - 1), 1);
    double widening = model->coarseness_width * log((double)coding->perceptual_scale / USUAL_SCALE);
    for (int k = 0; k < IP_JPEG_BLOCK_AREA; k++) {
        double frequency = frequency_of(k, 1, 1);
        double width = curve_at(ZONE_FREQUENCIES, model->widths, ZONE_KNOTS, frequency) + widening;
        double growth = curve_at(ZONE_FREQUENCIES, model->growth, ZONE_KNOTS, frequency);
        zones->scales[k] = fixed(gain_of(coding, component, k) / (8 * coding->steps[component][k]), IP_JPEG_ZONE_BITS);
        zones->widths[k] = IP_JPEG_HALF_STEP + fixed(strength * width, IP_JPEG_ZONE_BITS);
        zones->growth[k] = fixed(strength * growth, IP_JPEG_ZONE_BITS - IP_JPEG_FLATNESS_BITS);
    }
    zones->run_growth = fixed(strength * model->run_width / IP_JPEG_DEAREST_RUN, IP_JPEG_ZONE_BITS);
    zones->rounding = IP_JPEG_HALF_STEP - fixed(strength * model->rounding_width, IP_JPEG_ZONE_BITS);
    zones->coarse_weight = fixed(model->coarse_weight, IP_JPEG_FLATNESS_BITS);
    zones->fine_weight = fixed(model->fine_weight, IP_JPEG_FLATNESS_BITS);
    zones->level_weight = fixed(model->level_weight, IP_JPEG_FLATNESS_BITS);
    zones->flatness = fixed(model->flatness, IP_JPEG_FLATNESS_BITS);
}
