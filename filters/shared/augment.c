#include "shared/augment.h"

#include <math.h>

enum {
    IDENTITY,
    SHEAR_X,
    SHEAR_Y,
    SHIFT_X,
    SHIFT_Y,
    ROTATE,
    BRIGHTNESS,
    SATURATION,
    CONTRAST,
    SHARPNESS,
    POSTERIZE,
    SOLARIZE,
    AUTOCONTRAST,
    EQUALIZE,
    OPERATIONS
};

// torch.linspace counts in floats from the nearer end. That shows wherever a result is cut off: half of a shift by 32
// is 15 pixels, and a factor's last bit decides some levels.
static float in_floats(double limit, int magnitude) {
    float step = (float)limit / IP_STRONGEST_MAGNITUDE;
    if (2 * magnitude < IP_STRONGEST_MAGNITUDE)
        return step * (float)magnitude;
    return fmaf(-step, (float)(IP_STRONGEST_MAGNITUDE - magnitude), (float)limit);
}

void ip_draw_augmentation(ip_drawing *drawing, const ip_augment_limits *limits, int magnitude, const char *filter) {
    static const char *const enhancers[] = {"brightness", "saturation", "contrast", "sharpness"};
    int operation = ip_draw_index(drawing, OPERATIONS), sign = ip_draw_index(drawing, 2) ? -1 : 1;
    double share = (double)magnitude / IP_STRONGEST_MAGNITUDE;
    switch (operation) {
    case IDENTITY:
        break;
    case SHEAR_X:
        ip_write_drawn(drawing, "affine:1/%s/0/0/1/0,filter=%s", ip_decimal_of(sign * share * limits->shear).text,
                       filter);
        break;
    case SHEAR_Y:
        ip_write_drawn(drawing, "affine:1/0/0/%s/1/0,filter=%s", ip_decimal_of(sign * share * limits->shear).text,
                       filter);
        break;
    case SHIFT_X:
        ip_write_drawn(drawing, "affine:1/0/%d/0/1/0,filter=%s", sign * (int)in_floats(limits->shift_x, magnitude),
                       filter);
        break;
    case SHIFT_Y:
        ip_write_drawn(drawing, "affine:1/0/0/0/1/%d,filter=%s", sign * (int)in_floats(limits->shift_y, magnitude),
                       filter);
        break;
    case ROTATE:
        ip_write_drawn(drawing, "rotate:%s,filter=%s,expand=no", ip_decimal_of(sign * share * limits->degrees).text,
                       filter);
        break;
    case POSTERIZE:
        ip_write_drawn(drawing, "posterize:%d", 8 - (int)rint(share * limits->lost_bits));
        break;
    case SOLARIZE:
        ip_write_drawn(drawing, "solarize:%s", ip_decimal_of(255 - 255 * share).text);
        break;
    case AUTOCONTRAST:
        ip_write_drawn(drawing, "autocontrast");
        break;
    case EQUALIZE:
        ip_write_drawn(drawing, "equalize:like=pillow");
        break;
    default:
        ip_write_drawn(drawing, "%s:%s", enhancers[operation - BRIGHTNESS],
                       ip_decimal_of_float(1 + (float)sign * in_floats(limits->enhancement, magnitude)).text);
    }
}
