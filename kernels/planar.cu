// AOS to SOA: a thread reads a few vectors of whole pixels, sorts the bytes in registers, and writes one piece to each
// plane. So both sides use wide accesses.
#include "common/pixels.cuh"
#include "planar/planar.h"

namespace {

// With four vectors a thread, a warp's loads would lie too far apart.
template <int Channels, int SampleBytes, int Vectors = Channels == 4 ? 2 : Channels>
struct Planar : PixelMap<Vectors, Vectors, Channels> {
    __device__ explicit Planar(const ip_task &) {}

    __device__ __forceinline__ Packed<Vectors> operator()(const Packed<Vectors> &pixels, GroupPlace) const {
        return rearrange<Vectors>(pixels, [](int i) {
            int plane = i / Planar::PIECE_BYTES, pixel = i % Planar::PIECE_BYTES / SampleBytes;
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
        else if (ip_sample_bytes(shape.sample) == 2)
            launch_map<Planar<CHANNELS, 2>>(launch);
        else
            launch_map<Planar<CHANNELS, 4>>(launch);
    });
}
