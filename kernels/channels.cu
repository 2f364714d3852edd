// Maps that change the number of channels.
#include "common/colors.cuh"
#include "shared/channels.h"

namespace {

template <int In, int Out>
struct Flatten : PixelMap<In, Out> {
    uint32_t background;

    __device__ explicit Flatten(const ip_task &task) : background(*static_cast<const uint32_t *>(task.constants)) {}

    __device__ __forceinline__ Packed<Out> operator()(const Packed<In> &group, GroupPlace) const {
        Packed<4> pixels = as_rgba(group);
#pragma unroll
        for (uint32_t &pixel : pixels.words)
            pixel = ip_flattened(pixel, background);
        return from_rgba<Out>(pixels);
    }
};

template <int In>
struct GrayToRgb : PixelMap<In, In + 2> {
    __device__ explicit GrayToRgb(const ip_task &) {}

    __device__ __forceinline__ Packed<In + 2> operator()(const Packed<In> &group, GroupPlace) const {
        return from_rgba<In + 2>(as_rgba(group));
    }
};

} // namespace

void ip_flatten_launch(const ip_launch *launch) {
    if (launch->host_tasks[0].source.shape.channels == 4)
        launch_map<Flatten<4, 3>>(launch);
    else if (launch->host_tasks[0].target.shape.channels == 3)
        launch_map<Flatten<2, 3>>(launch);
    else
        launch_map<Flatten<2, 1>>(launch);
}

void ip_gray_to_rgb_launch(const ip_launch *launch) {
    if (launch->host_tasks[0].source.shape.channels == 1)
        launch_map<GrayToRgb<1>>(launch);
    else
        launch_map<GrayToRgb<2>>(launch);
}
