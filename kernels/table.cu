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
template <int Groups>
struct Flip : PixelMap<1, 1> {
    static constexpr int GROUPS_A_THREAD = Groups;
    uint32_t bits;

    __device__ explicit Flip(const ip_task &task) {
        int channels = task.source.shape.channels;
        uint32_t colors = channels == 2 ? 0x00010001 : channels == 4 ? 0x00010101 : 0x01010101;
        bits = static_cast<const ip_table *>(task.constants)->operand * colors;
    }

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
    // One load a thread comes nearest to a copy's speed. In a batch a second one covers the wait for each image's task.
    if (!all_flip)
        launch_tables<false>(launch);
    else if (launch->count == 1)
        launch_map<Flip<1>>(launch);
    else
        launch_map<Flip<2>>(launch);
}

void ip_measured_tables_launch(const ip_launch *launch) {
    launch_tables<true>(launch);
}
