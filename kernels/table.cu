// Map: each colour sample goes through a table in shared memory.
#include "common/colors.cuh"

namespace {

// A measured table is made on the device, for each colour channel; any other comes from the planner, one for all.
template <int Channels, bool Measured>
struct Table : PixelMap<1, 1> {
    ChannelTables<uint8_t, Channels, (Measured && Channels >= 3) ? 3 : 1> tables;

    __device__ explicit Table(const ip_task &task) : tables(Measured ? task.scratch : task.constants) {}

    __device__ __forceinline__ Packed<1> operator()(const Packed<1> &samples, GroupPlace place) const {
        return pack_each<1>([&](int i) -> uint32_t {
            bool is_alpha = ip_has_alpha(Channels) && i % Channels == Channels - 1;
            return is_alpha ? samples.byte(i) : tables.look_up(samples, place.column, i);
        });
    }
};

// IP_TABLE_FLIP needs no table.
template <int Channels>
struct Flip : PixelMap<1, 1> {
    static constexpr int GROUPS_A_THREAD = 2;
    uint32_t bits;

    __device__ explicit Flip(const ip_task &task)
        : bits(static_cast<const ip_table *>(task.constants)->operand * (Channels == 2   ? 0x00010001U
                                                                         : Channels == 4 ? 0x00010101U
                                                                                         : 0x01010101U)) {}

    __device__ __forceinline__ Packed<1> operator()(Packed<1> samples, GroupPlace) const {
#pragma unroll
        for (uint32_t &word : samples.words)
            word ^= bits;
        return samples;
    }
};

template <bool Measured>
void launch_tables(const ip_launch *launch) {
    with_channels(launch->host_tasks[0].source.shape.channels,
                  [&](auto channels) { launch_map<Table<decltype(channels)::value, Measured>>(launch); });
}

} // namespace

void ip_table_launch(const ip_launch *launch) {
    bool all_flip = true;
    for (int i = 0; i < launch->count; i++)
        all_flip &= static_cast<const ip_table *>(launch->steps[i]->constants)->form == IP_TABLE_FLIP;
    if (all_flip)
        with_channels(launch->host_tasks[0].source.shape.channels,
                      [&](auto channels) { launch_map<Flip<decltype(channels)::value>>(launch); });
    else
        launch_tables<false>(launch);
}

void ip_measured_tables_launch(const ip_launch *launch) {
    launch_tables<true>(launch);
}
