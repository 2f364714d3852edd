// AOS to SOA: a thread reads one vector a channel of whole pixels, sorts the bytes in registers, and writes one vector
// to each plane. So both sides use full-width accesses.
#include "common/pixels.cuh"
#include "planar/planar.h"

namespace {

template <int Channels, int SampleBytes>
struct Planar : PixelMap<Channels, Channels, true> {
    __device__ explicit Planar(const ip_task &) {}

    __device__ __forceinline__ Packed<Channels> operator()(const Packed<Channels> &pixels, GroupPlace) const {
        return rearrange<Channels>(pixels, [](int i) {
            int plane = i / VECTOR, pixel = i % VECTOR / SampleBytes;
            return (pixel * Channels + plane) * SampleBytes + i % SampleBytes;
        });
    }
};

} // namespace

void ip_planar_launch(const ip_launch *launch) {
    const ip_shape &shape = launch->host_tasks[0].source.shape;
    with_channels(shape.channels, [&](auto channels) {
        constexpr int CHANNELS = decltype(channels)::value;
        if (shape.sample == IP_U8)
            launch_map<Planar<CHANNELS, 1>>(launch);
        else if (shape.sample == IP_F16)
            launch_map<Planar<CHANNELS, 2>>(launch);
        else
            launch_map<Planar<CHANNELS, 4>>(launch);
    });
}
