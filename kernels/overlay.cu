// Map of two images: a copy, in which the groups that the mark touches are composited.
#include "common/colors.cuh"
#include "overlay/overlay.h"

namespace {

template <int Channels>
struct Overlay : PixelMap<Channels, Channels> {
    const ip_mark *mark;
    ip_rect area;

    __device__ explicit Overlay(const ip_task &task) : mark(static_cast<const ip_mark *>(task.asset)) {
        const auto *place = static_cast<const ip_mark_place *>(task.constants);
        area = {__ldg(&place->x), __ldg(&place->y), __ldg(&mark->width), __ldg(&mark->height)};
    }

    __device__ __forceinline__ Packed<Channels> operator()(const Packed<Channels> &group, GroupPlace place) const {
        int x = place.column * VECTOR - area.x, y = place.y - area.y;
        if (y < 0 || y >= area.height || x <= -VECTOR || x >= area.width)
            return group;
        const uint32_t *row = ip_mark_row(mark, y);
        Packed<4> pixels = as_rgba(group);
#pragma unroll
        for (int i = 0; i < VECTOR; i++)
            pixels.words[i] = ip_composite(x + i >= 0 && x + i < area.width ? __ldg(row + x + i) : 0, pixels.words[i]);
        return from_rgba<Channels>(pixels);
    }
};

} // namespace

void ip_overlay_launch(const ip_launch *launch) {
    with_channels(launch->host_tasks[0].source.shape.channels,
                  [&](auto channels) { launch_map<Overlay<decltype(channels)::value>>(launch); });
}
