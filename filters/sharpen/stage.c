#include "shared/stencil/bell.h"

#include <math.h>

static bool plan(const ip_stage_use *use, ip_shape source, ip_planner *planner, ip_error *error) {
    (void)source;
    int amount = (int)lround(use->values[0].number * 256);
    return amount == 0 || ip_plan_bell(planner, use->values[1].number, amount, error);
}

const ip_stage ip_stage_sharpen = {
    .name = "sharpen",
    .summary = "Strengthen fine detail with an unsharp mask",
    .description = "v + amount * (v - g), where g is the result of the gaussian stage and the amount is first rounded "
                   "to 256ths. Alpha stays as it is.",
    .pattern = "stencil",
    .parameters = {{.name = "amount",
                    .summary = "how much of the detail is added again",
                    .type = IP_NUMBER,
                    .minimum = 0,
                    .maximum = 100,
                    .fallback = "0.5"},
                   IP_SIGMA_PARAMETER},
    .examples = {"sharpen:2,sigma=2", "sharpen", "sharpen:1.3,sigma=0.6"},
    .keeps_colors = true,
    .plan = plan,
};
