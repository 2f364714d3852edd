// Map: each thread turns enough pixels to gray to fill a vector.
#include "common/pixels.cuh"
#include "gray/gray.h"

namespace {

template <int Channels, int In = Channels / (Channels - 2)>
struct Gray : PixelMap<In, 1> {
    __device__ explicit Gray(const ip_task &) {}

    __device__ __forceinline__ Packed<1> operator()(const Packed<In> &pixels, GroupPlace) const {
        return pack_each<1>([&](int i) {
            int pixel = i / (Channels - 2) * Channels;
            bool is_alpha = i % (Channels - 2) == 1;
            return is_alpha ? pixels.byte(pixel + Channels - 1)
                            : ip_gray_of(pixels.byte(pixel), pixels.byte(pixel + 1), pixels.byte(pixel + 2));
        });
    }
};

} // namespace

void ip_gray_launch(const ip_launch *launch) {
    if (launch->host_tasks[0].source.shape.channels == 3)
        launch_map<Gray<3>>(launch);
    else
        launch_map<Gray<4>>(launch);
}
