#include "bench/npp_peers.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <nppi.h>

namespace {

// Tables and results take the start of the scratch memory. What a table holds does not change the time.
constexpr size_t TABLE_BYTES = 64 << 10;

struct Call {
    const char *text;
    double number; // the stage's first value, or 1
    int channels;
    const Npp8u *source;
    int source_step;
    NppiSize size;
    Npp8u *target;
    int target_step;
    NppiSize target_size;
    Npp8u *tables, *buffer;
    size_t buffer_size;
    NppStreamContext context;

    bool says(const char *word) const {
        return strstr(text, word) != nullptr;
    }

    NppiSize window() const {
        return {2 * static_cast<int>(number) + 1, 2 * static_cast<int>(number) + 1};
    }

    NppiPoint anchor() const {
        return {static_cast<int>(number), static_cast<int>(number)};
    }
};

// The arguments that most functions begin with, without and with a border.
#define IMAGES call.source, call.source_step, call.target, call.target_step, call.size
#define BORDERED_IMAGES call.source, call.source_step, call.size, {0, 0}, call.target, call.target_step, call.size

#define BY_CHANNELS(family, ...)                                                                                       \
    (call.channels == 1   ? family##_C1R_Ctx(__VA_ARGS__, call.context)                                                \
     : call.channels == 3 ? family##_C3R_Ctx(__VA_ARGS__, call.context)                                                \
                          : family##_C4R_Ctx(__VA_ARGS__, call.context))

NppStatus gray(const Call &call) {
    return (call.channels == 3 ? nppiRGBToGray_8u_C3C1R_Ctx : nppiRGBToGray_8u_AC4C1R_Ctx)(IMAGES, call.context);
}

NppStatus planar(const Call &call) {
    Npp8u *planes[IP_MAX_CHANNELS] = {};
    for (int channel = 0; channel < call.channels; channel++)
        planes[channel] = call.target + static_cast<size_t>(channel) * call.size.height * call.target_step;
    auto split = call.channels == 3 ? nppiCopy_8u_C3P3R_Ctx : nppiCopy_8u_C4P4R_Ctx;
    return split(call.source, call.source_step, planes, call.target_step, call.size, call.context);
}

NppStatus three_channels(const Call &call) {
    const int order[] = {0, 1, 2};
    return call.channels == 1 ? nppiDup_8u_C1C3R_Ctx(IMAGES, call.context)
                              : nppiSwapChannels_8u_C4C3R_Ctx(IMAGES, order, call.context);
}

NppStatus invert(const Call &call) {
    return BY_CHANNELS(nppiNot_8u, IMAGES);
}

NppStatus look_up(const Call &call) {
    const Npp8u *tables[] = {call.tables, call.tables, call.tables, call.tables};
    if (call.channels == 1)
        return nppiLUTPalette_8u_C1R_Ctx(IMAGES, call.tables, 8, call.context);
    return (call.channels == 3 ? nppiLUTPalette_8u_C3R_Ctx : nppiLUTPalette_8u_C4R_Ctx)(IMAGES, tables, 8,
                                                                                        call.context);
}

NppStatus recolor(const Call &call) {
    const Npp32f sepia[3][4] = {{0.39F, 0.77F, 0.19F, 0}, {0.35F, 0.69F, 0.17F, 0}, {0.27F, 0.53F, 0.13F, 0}};
    return BY_CHANNELS(nppiColorTwist32f_8u, IMAGES, sepia);
}

NppStatus to_floats(const Call &call) {
    auto *floats = reinterpret_cast<Npp32f *>(call.target);
    return BY_CHANNELS(nppiConvert_8u32f, call.source, call.source_step, floats, call.target_step, call.size);
}

NppStatus transpose(const Call &call) {
    return BY_CHANNELS(nppiTranspose_8u, IMAGES);
}

NppStatus mirror(const Call &call) {
    NppiAxis axis = call.says("180") ? NPP_BOTH_AXIS : call.says("vertical") ? NPP_HORIZONTAL_AXIS : NPP_VERTICAL_AXIS;
    return BY_CHANNELS(nppiMirror_8u, IMAGES, axis);
}

// NPP turns anticlockwise about the origin.
NppStatus rotate(const Call &call) {
    double shift_x = call.number == 90 ? call.size.height - 1 : 0;
    double shift_y = call.number == 90 ? 0 : call.size.width - 1;
    NppiRect from = {0, 0, call.size.width, call.size.height}, to = {0, 0, call.size.height, call.size.width};
    return BY_CHANNELS(nppiRotate_8u, call.source, call.size, call.source_step, from, call.target, call.target_step, to,
                       -call.number, shift_x, shift_y, NPPI_INTER_NN);
}

NppStatus crop(const Call &call) {
    NppiSize kept = {ip_min(call.size.width, call.target_size.width),
                     ip_min(call.size.height, call.target_size.height)};
    const Npp8u *corner = call.source + static_cast<size_t>((call.size.height - kept.height) / 2) * call.source_step +
                          (call.size.width - kept.width) / 2 * call.channels;
    return BY_CHANNELS(nppiCopy_8u, corner, call.source_step, call.target, call.target_step, kept);
}

NppStatus pad(const Call &call) {
    const Npp8u black[IP_MAX_CHANNELS] = {};
    int top = (call.target_size.height - call.size.height) / 2, left = (call.target_size.width - call.size.width) / 2;
    auto copy = [&](auto function, auto color) {
        return function(call.source, call.source_step, call.size, call.target, call.target_step, call.target_size, top,
                        left, color, call.context);
    };
    if (call.channels == 1)
        return copy(nppiCopyConstBorder_8u_C1R_Ctx, black[0]);
    return copy(call.channels == 3 ? nppiCopyConstBorder_8u_C3R_Ctx : nppiCopyConstBorder_8u_C4R_Ctx, black);
}

NppStatus resize(const Call &call) {
    int mode = call.says("nearest")    ? NPPI_INTER_NN
               : call.says("box")      ? NPPI_INTER_SUPER
               : call.says("bilinear") ? NPPI_INTER_LINEAR
               : call.says("bicubic")  ? NPPI_INTER_CUBIC
                                       : NPPI_INTER_LANCZOS;
    NppiRect from = {0, 0, call.size.width, call.size.height};
    NppiRect to = {0, 0, call.target_size.width, call.target_size.height};
    return BY_CHANNELS(nppiResize_8u, call.source, call.source_step, call.size, from, call.target, call.target_step,
                       call.target_size, to, mode);
}

NppStatus histogram(const Call &call) {
    auto *first = reinterpret_cast<Npp32s *>(call.tables);
    Npp32s *counts[] = {first, first + 256, first + 512, first + 768};
    int levels[] = {257, 257, 257, 257}, lowest[] = {0, 0, 0, 0}, highest[] = {256, 256, 256, 256};
    if (call.channels == 1)
        return nppiHistogramEven_8u_C1R_Ctx(call.source, call.source_step, call.size, first, 257, 0, 256, call.buffer,
                                            call.context);
    auto count = call.channels == 3 ? nppiHistogramEven_8u_C3R_Ctx : nppiHistogramEven_8u_C4R_Ctx;
    return count(call.source, call.source_step, call.size, counts, levels, lowest, highest, call.buffer, call.context);
}

NppStatus count_and_look_up(const Call &call) {
    NppStatus status = histogram(call);
    return status < NPP_SUCCESS ? status : look_up(call);
}

// NPP gives one channel's deviation a call, so all samples pass as one channel here.
NppStatus mean_and_deviation(const Call &call) {
    auto *results = reinterpret_cast<Npp64f *>(call.tables);
    return nppiMean_StdDev_8u_C1R_Ctx(call.source, call.source_step,
                                      {call.size.width * call.channels, call.size.height}, call.buffer, results,
                                      results + 1, call.context);
}

NppStatus small_box(const Call &call) {
    return BY_CHANNELS(nppiFilterBoxBorder_8u, BORDERED_IMAGES, call.window(), call.anchor(), NPP_BORDER_REPLICATE);
}

// NPP counts its buffer's bytes in an int, so it cannot take the largest images.
NppStatus large_box(const Call &call) {
    int needed = 0;
    if (sizeof(double) * call.size.width * call.size.height * call.channels > INT_MAX ||
        nppiFilterBoxBorderAdvancedGetDeviceBufferSize(call.size, call.channels, &needed) < NPP_SUCCESS ||
        static_cast<size_t>(needed) > call.buffer_size)
        return NPP_SIZE_ERROR;
    return BY_CHANNELS(nppiFilterBoxBorderAdvanced_8u, BORDERED_IMAGES, call.window(), call.anchor(),
                       NPP_BORDER_REPLICATE, call.buffer);
}

NppStatus gaussian(const Call &call) {
    const NppiMaskSize by_radius[] = {NPP_MASK_SIZE_3_X_3,  NPP_MASK_SIZE_5_X_5,   NPP_MASK_SIZE_7_X_7,
                                      NPP_MASK_SIZE_9_X_9,  NPP_MASK_SIZE_11_X_11, NPP_MASK_SIZE_13_X_13,
                                      NPP_MASK_SIZE_15_X_15};
    int radius = ip_clamp(static_cast<int>(rint(6 * call.number + 1)) / 2, 1, IP_COUNT_OF(by_radius));
    return BY_CHANNELS(nppiFilterGaussBorder_8u, BORDERED_IMAGES, by_radius[radius - 1], NPP_BORDER_REPLICATE);
}

// One of the stage's two directions.
NppStatus sobel(const Call &call) {
    return BY_CHANNELS(nppiFilterSobelHorizBorder_8u, BORDERED_IMAGES, NPP_BORDER_REPLICATE);
}

NppStatus convolve(const Call &call) {
    int taps = 1 + static_cast<int>(std::count(call.text, call.text + strlen(call.text), '/'));
    int side = static_cast<int>(lround(sqrt(taps)));
    return BY_CHANNELS(nppiFilterBorder_8u, BORDERED_IMAGES, reinterpret_cast<const Npp32s *>(call.tables),
                       {side, side}, {side / 2, side / 2}, taps, NPP_BORDER_REPLICATE);
}

NppStatus erode(const Call &call) {
    return BY_CHANNELS(nppiErode3x3Border_8u, BORDERED_IMAGES, NPP_BORDER_REPLICATE);
}

NppStatus dilate(const Call &call) {
    return BY_CHANNELS(nppiDilate3x3Border_8u, BORDERED_IMAGES, NPP_BORDER_REPLICATE);
}

NppStatus least(const Call &call) {
    return BY_CHANNELS(nppiFilterMinBorder_8u, BORDERED_IMAGES, call.window(), call.anchor(), NPP_BORDER_REPLICATE);
}

NppStatus greatest(const Call &call) {
    return BY_CHANNELS(nppiFilterMaxBorder_8u, BORDERED_IMAGES, call.window(), call.anchor(), NPP_BORDER_REPLICATE);
}

// Only the pixels whose window lies within the image.
NppStatus median(const Call &call) {
    int radius = call.anchor().x;
    NppiSize inner = {call.size.width - 2 * radius, call.size.height - 2 * radius};
    const Npp8u *corner = call.source + static_cast<size_t>(radius) * (call.source_step + call.channels);
    return BY_CHANNELS(nppiFilterMedian_8u, corner, call.source_step, call.target, call.target_step, inner,
                       call.window(), call.anchor(), call.buffer);
}

struct Peer {
    const char *stage; // with its first value, where that chooses the function
    const char *name;
    NppStatus (*run)(const Call &);
    const char *channels = "134";
    double largest = INFINITY; // of the first value: NPP's time grows with a window's size
};

// The first match counts.
const Peer PEERS[] = {
    {"gray", "nppiRGBToGray", gray, "34"},
    {"planar", "nppiCopy to planes", planar, "34"},
    {"rgb", "nppiDup", three_channels, "1"},
    {"rgb", "nppiSwapChannels", three_channels, "4"},
    {"flatten", "nppiSwapChannels", three_channels, "4"},
    {"invert", "nppiNot", invert},
    {"gamma", "nppiLUTPalette", look_up},
    {"levels", "nppiLUTPalette", look_up},
    {"threshold:otsu", "nppiHistogramEven and nppiLUTPalette", count_and_look_up},
    {"threshold", "nppiLUTPalette", look_up},
    {"equalize", "nppiHistogramEven and nppiLUTPalette", count_and_look_up},
    {"recolor", "nppiColorTwist32f", recolor, "34"},
    {"normalize", "nppiConvert", to_floats},
    {"transpose", "nppiTranspose", transpose},
    {"flip", "nppiMirror", mirror},
    {"rotate:180", "nppiMirror", mirror},
    {"rotate", "nppiRotate", rotate},
    {"crop", "nppiCopy", crop},
    {"pad", "nppiCopyConstBorder", pad},
    {"resize", "nppiResize", resize},
    {"histogram", "nppiHistogramEven", histogram},
    {"stats", "nppiMean_StdDev", mean_and_deviation},
    {"blur", "nppiFilterBoxBorder", small_box, "134", 5},
    {"blur", "nppiFilterBoxBorderAdvanced", large_box, "134", 50},
    {"gaussian", "nppiFilterGaussBorder", gaussian, "134", 2.4},
    {"sobel", "nppiFilterSobelHorizBorder", sobel},
    {"convolve", "nppiFilterBorder", convolve},
    {"erode", "nppiErode3x3Border", erode, "134", 1},
    {"erode", "nppiFilterMinBorder", least, "134", 7},
    {"dilate", "nppiDilate3x3Border", dilate, "134", 1},
    {"dilate", "nppiFilterMaxBorder", greatest, "134", 7},
    {"median", "nppiFilterMedian", median},
};

double first_value(const char *text) {
    const char *colon = strchr(text, ':');
    double value = colon ? strtod(colon + 1, nullptr) : 0;
    return value > 0 ? value : 1;
}

const Peer *find_peer(const char *text, int channels) {
    if (strchr(text, ' ') || strstr(text, "f16") || strstr(text, "repeat="))
        return nullptr;
    for (const Peer &peer : PEERS) {
        size_t length = strlen(peer.stage);
        if (strncmp(text, peer.stage, length) == 0 && strchr(":,", text[length]) &&
            strchr(peer.channels, '0' + channels) && first_value(text) <= peer.largest)
            return &peer;
    }
    return nullptr;
}

NppStreamContext describe_device() {
    NppStreamContext context = {};
    cudaDeviceProp properties = {};
    cudaGetDevice(&context.nCudaDeviceId);
    cudaGetDeviceProperties(&properties, context.nCudaDeviceId);
    context.nMultiProcessorCount = properties.multiProcessorCount;
    context.nMaxThreadsPerMultiProcessor = properties.maxThreadsPerMultiProcessor;
    context.nMaxThreadsPerBlock = properties.maxThreadsPerBlock;
    context.nSharedMemPerBlock = properties.sharedMemPerBlock;
    context.nCudaDevAttrComputeCapabilityMajor = properties.major;
    context.nCudaDevAttrComputeCapabilityMinor = properties.minor;
    return context;
}

} // namespace

const char *npp_peer_name(const char *stage_text, int channels) {
    const Peer *peer = find_peer(stage_text, channels);
    return peer ? peer->name : nullptr;
}

bool npp_peer_run(const char *stage_text, const ip_image *source, const ip_image *target, void *scratch,
                  size_t scratch_size, void *stream) {
    static const NppStreamContext device = describe_device();
    const Peer *peer = find_peer(stage_text, source->shape.channels);
    if (!peer || scratch_size < NPP_PEER_SCRATCH_SIZE)
        return false;
    ip_image written = target ? *target : ip_image{};
    auto *tables = static_cast<Npp8u *>(scratch);
    Call call = {stage_text,
                 first_value(stage_text),
                 source->shape.channels,
                 source->pixels,
                 static_cast<int>(source->stride),
                 {source->shape.width, source->shape.height},
                 written.pixels,
                 static_cast<int>(written.stride),
                 {written.shape.width, written.shape.height},
                 tables,
                 tables + TABLE_BYTES,
                 scratch_size - TABLE_BYTES,
                 device};
    call.context.hStream = static_cast<cudaStream_t>(stream);
    cudaStreamGetFlags(call.context.hStream, &call.context.nStreamFlags);
    return peer->run(call) >= NPP_SUCCESS;
}
