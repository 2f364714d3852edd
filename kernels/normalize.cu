// Map: samples become floats through the host's tables. A group is the few that fill one vector.
#include "common/colors.cuh"
#include "common/pixel_16.cuh"
#include "normalize/normalize.h"

namespace {

template <int Channels, int SampleBytes>
struct Normalize : PixelMap<1, 1> {
    static constexpr int IN_BYTES = VECTOR / SampleBytes, GROUPS_A_THREAD = 12;
    ChannelTables<uint32_t, Channels, Channels> tables;

    __device__ explicit Normalize(const ip_task &task) : tables(task.asset) {}

    __device__ __forceinline__ Packed<1> operator()(const Packed<1> &samples, GroupPlace place) const {
        // A vector of RGB starts one channel later than the one before, and these groups IN_BYTES later.
        auto bits_of = [&](int i) { return tables.look_up(samples, place.column * (IN_BYTES % 3), i); };
        Packed<1> result;
#pragma unroll
        for (int i = 0; i < Packed<1>::WORDS; i++)
            result.words[i] = SampleBytes == 4 ? bits_of(i) : bits_of(2 * i) + (bits_of(2 * i + 1) << 16);
        return result;
    }
};

} // namespace

void ip_normalize_launch(const ip_launch *launch) {
    const ip_shape &target = launch->host_tasks[0].target.shape;
    with_channels(target.channels, [&](auto channels) {
        if (target.sample == IP_F32)
            launch_map<Normalize<decltype(channels)::value, 4>>(launch);
        else
            launch_map<Normalize<decltype(channels)::value, 2>>(launch);
    });
}

IP_DEFINE_LAUNCH_16(to_floats)
IP_DEFINE_LAUNCH_16(to_halves)
