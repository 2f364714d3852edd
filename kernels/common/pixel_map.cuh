// The kernel of a pixel map: see filters/shared/pixel_map.h.
#pragma once

#include "common/pixels.cuh"
#include "shared/pixel_map.h"

template <typename Function, int In, int Out>
struct EachPixel : PixelMap<In, Out> {
    Function function;

    __device__ explicit EachPixel(const ip_task &task) : function{Function::constants_of(task)} {}

    __device__ __forceinline__ Packed<Out> operator()(const Packed<In> &group, GroupPlace) const {
        int samples[VECTOR * Out];
#pragma unroll
        for (int i = 0; i < VECTOR; i++) {
            auto sample = [&](int channel) { return static_cast<int>(group.byte(i * In + channel)); };
            constexpr int NEXT = In < 3 ? 0 : 1;
            ip_pixel pixel = function({sample(0), sample(NEXT), sample(2 * NEXT), In % 2 ? 255 : sample(In - 1)});
            const int levels[] = {pixel.red, Out == 2 ? pixel.alpha : pixel.green, pixel.blue, pixel.alpha};
#pragma unroll
            for (int channel = 0; channel < Out; channel++)
                samples[i * Out + channel] = levels[channel];
        }
        return pack_each<Out>([&](int i) { return samples[i]; });
    }
};

template <typename Function, int Channels>
void launch_each_pixel(const ip_launch *launch) {
    with_channels(launch->steps[0]->source.channels, [&](auto source) {
        constexpr int IN = decltype(source)::value, OUT = IP_MAPPED_CHANNELS(Channels, IN);
        if constexpr (OUT != 0)
            launch_map<EachPixel<Function, IN, OUT>>(launch);
    });
}

#define IP_DEFINE_PIXEL_LAUNCH(name)                                                                                   \
    namespace {                                                                                                        \
    struct name##_function {                                                                                           \
        ip_##name##_constants constants;                                                                               \
        static __device__ __forceinline__ ip_##name##_constants constants_of(const ip_task &task) {                    \
            return ip_##name##_constants_of(&task);                                                                    \
        }                                                                                                              \
        __device__ __forceinline__ ip_pixel operator()(ip_pixel pixel) const {                                         \
            return ip_##name##_pixel(pixel, constants);                                                                \
        }                                                                                                              \
    };                                                                                                                 \
    }                                                                                                                  \
    void ip_##name##_launch(const ip_launch *launch) {                                                                 \
        launch_each_pixel<name##_function, ip_##name##_channels>(launch);                                              \
    }
