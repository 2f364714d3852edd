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

template <bool Measured>
void launch_tables(const ip_launch *launch) {
    with_channels(launch->host_tasks[0].source.shape.channels,
                  [&](auto channels) { launch_map<Table<decltype(channels)::value, Measured>>(launch); });
}

} // namespace

void ip_table_launch(const ip_launch *launch) {
    launch_tables<false>(launch);
}

void ip_measured_tables_launch(const ip_launch *launch) {
    launch_tables<true>(launch);
}
