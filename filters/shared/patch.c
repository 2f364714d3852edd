#include "shared/patch.h"

#include <math.h>

ip_patch_sides ip_draw_patch_sides(ip_drawing *drawing, ip_shape image, const ip_value *scale, const ip_value *ratio) {
    double area = (double)image.width * image.height * ip_draw_between(drawing, scale->numbers[0], scale->numbers[1]);
    double drawn_ratio = ip_draw_ratio(drawing, ratio->numbers[0], ratio->numbers[1]);
    return (ip_patch_sides){rint(sqrt(area * drawn_ratio)), rint(sqrt(area / drawn_ratio))};
}

ip_rect ip_draw_patch_place(ip_drawing *drawing, ip_shape image, int width, int height) {
    int x = ip_draw_index(drawing, image.width - width + 1);
    int y = ip_draw_index(drawing, image.height - height + 1);
    return (ip_rect){x, y, width, height};
}

void ip_write_drawn_crop(ip_drawing *drawing, ip_rect patch) {
    ip_write_drawn(drawing, "crop:%dx%d,x=%d,y=%d", patch.width, patch.height, patch.x, patch.y);
}
