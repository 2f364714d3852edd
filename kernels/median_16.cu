// Each thread sorts its own window. The channels are a loop and no template, since a network is long to compile.
#include "common/pixel_16.cuh"

using ip_ranked = int;
#define ip_lesser ip_min
#define ip_greater ip_max
#include "median/network.h"

namespace {

template <int Side>
struct Median {
    static __device__ __forceinline__ void make(const ip_task *task, int x, int y, int) {
        const ip_shape shape = task->source.shape;
#pragma unroll 1
        for (int c = 0; c < shape.channels; c++) {
            ip_ranked rows[IP_MEDIAN_MAX_SIDE][IP_MEDIAN_MAX_SIDE];
#pragma unroll
            for (int row = 0; row < Side; row++) {
                const uint16_t *samples = ip_row_16(&task->source, ip_clamp(y + row - Side / 2, 0, shape.height - 1));
#pragma unroll
                for (int i = 0; i < Side; i++)
                    rows[row][i] = __ldg(samples + ip_clamp(x + i - Side / 2, 0, shape.width - 1) * shape.channels + c);
                ip_sort(rows[row], Side);
            }
            ip_pixel_16(&task->target, x, y, shape.channels)[c] =
                static_cast<uint16_t>(ip_median_of_sorted(rows, Side));
        }
    }
};

} // namespace

void ip_median_16_launch(const ip_launch *launch) {
    int radius = ip_stencil_radius(launch->steps[0]->constants);
    TileMap map = PixelTile::map(launch);
    auto kernel = radius == 1   ? each_pixel_16<Median<3>, 1>
                  : radius == 2 ? each_pixel_16<Median<5>, 1>
                                : each_pixel_16<Median<7>, 1>;
    enqueue(kernel, {map.total(), PixelTile::THREADS}, launch->stream, launch->tasks, map);
}
