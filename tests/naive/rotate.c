#include "support/naive_warp.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double rounded(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.15f", value);
    return strtod(digits, NULL);
}

static int span(const double *row, int width, int height) {
    double corners[] = {row[2], row[0] * width + row[2], row[1] * height + row[2],
                        row[0] * width + row[1] * height + row[2]};
    return (int)(ceil(fmax(fmax(corners[0], corners[1]), fmax(corners[2], corners[3]))) -
                 floor(fmin(fmin(corners[0], corners[1]), fmin(corners[2], corners[3]))));
}

static ip_image turned(ip_image image, const naive_context *context, int quarters) {
    while (quarters--) {
        int width = image.shape.width, height = image.shape.height;
        image = naive_move(&image, context, (naive_motion){height, width, .xy = 1, .y0 = height - 1, .yx = -1});
    }
    return image;
}

ip_image naive_rotate(const ip_image *source, const naive_context *context) {
    int width = source->shape.width, height = source->shape.height;
    bool expand = strcmp(context->use->values[3].text, "yes") == 0;
    double left = fmod(-context->use->values[0].number, 360);
    if (left < 0)
        left += 360;
    if (fmod(left, expand || width == height ? 90 : 180) == 0)
        return turned(*source, context, (4 - (int)left / 90) % 4);

    double cosine = rounded(cos(left * (M_PI / 180))), sine = rounded(sin(left * (M_PI / 180)));
    double matrix[] = {cosine, -sine, 0, sine, cosine, 0};
    matrix[2] = cosine * (-width / 2.0) - sine * (-height / 2.0) + width / 2.0;
    matrix[5] = sine * (-width / 2.0) + cosine * (-height / 2.0) + height / 2.0;
    ip_shape shape = source->shape;
    if (expand) {
        shape.width = span(matrix, width, height);
        shape.height = span(matrix + 3, width, height);
        for (double *row = matrix; row < matrix + 6; row += 3)
            row[2] += row[0] * ((width - shape.width) / 2.0) + row[1] * ((height - shape.height) / 2.0);
    }
    return naive_warp(source, context, shape, matrix);
}
