// Each thread reads its own window, which the planner keeps small unless it is a cross.
#include "common/pixel_16.cuh"
#include "shared/stencil/morphology.h"

static __device__ __forceinline__ void ip_morphology_16(const ip_task *task, int x, int y, int channels) {
    const ip_morphology window = *static_cast<const ip_morphology *>(task->constants);
    const ip_shape shape = task->source.shape;
    int inversion = ip_widened(window.inversion);
    int least[IP_MAX_CHANNELS] = {IP_WHITE_16, IP_WHITE_16, IP_WHITE_16, IP_WHITE_16};
    for (int down = -window.radius; down <= window.radius; down += window.spacing) {
        int reach = window.cross && down != 0 ? 0 : window.radius, row = ip_clamp(y + down, 0, shape.height - 1);
        for (int along = -reach; along <= reach; along += window.spacing) {
            const uint16_t *tap = ip_pixel_16(&task->source, ip_clamp(x + along, 0, shape.width - 1), row, channels);
            for (int c = 0; c < channels; c++)
                least[c] = min(least[c], __ldg(tap + c) ^ inversion);
        }
    }
    for (int c = 0; c < channels; c++)
        ip_pixel_16(&task->target, x, y, channels)[c] = static_cast<uint16_t>(least[c] ^ inversion);
}

IP_DEFINE_LAUNCH_16(morphology)
