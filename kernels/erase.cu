#include "common/pixels.cuh"
#include "erase/erase.h"

namespace {

template <int Channels>
struct Erase : PixelMap<1, 1> {
    ip_erasure erasure;

    __device__ Erase(const ip_task &task) : erasure(*static_cast<const ip_erasure *>(task.constants)) {}

    __device__ Packed<1> operator()(const Packed<1> &group, GroupPlace place) const {
        int start = place.column * VECTOR - erasure.area.x * Channels, length = erasure.area.width * Channels;
        if (static_cast<unsigned>(place.y - erasure.area.y) >= static_cast<unsigned>(erasure.area.height) ||
            start <= -VECTOR || start >= length)
            return group;
        Packed<1> result = group;
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            auto offset = static_cast<uint32_t>(start + i);
            uint32_t sample = erasure.pixel >> 8 * (offset % Channels) & 255, shift = 8 * (i % 4);
            if (offset < static_cast<uint32_t>(length))
                result.words[i / 4] = (result.words[i / 4] & ~(255U << shift)) | sample << shift;
        }
        return result;
    }
};

} // namespace

void ip_erase_launch(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels,
                  [&](auto channels) { launch_map<Erase<decltype(channels)::value>>(launch); });
}
