// What files of one scan and of several have in common.
#pragma once

#include "common/carver.cuh"
#include "common/launch.cuh"
#include "gpu/codecs.h"
#include "jpeg/decode/block.h"

namespace jpeg_decode {

struct Plane {
    uint8_t *samples;
    uint32_t stride;
};

struct Picture {
    ip_jpeg_frame frame;
    const uint8_t *file;
    ip_image target;
    ip_gpu_outcome *outcome;
    Plane chroma[2];
};

template <typename Job>
struct BatchOf {
    const Job *jobs; // on the host
    Job *device_jobs;
    int count;
    void *stream;

    template <typename TilesOf>
    TileMap tiles(TilesOf tiles_of) const {
        return map_tiles(count, [&](int i) { return tiles_of(jobs[i]); });
    }
};

__device__ __forceinline__ void reject(const Picture &picture) {
    picture.outcome->decoder_rejected = 1;
}

// Makes the compiler keep an address in shared memory in a register. It would work it out again in each turn of a loop.
template <typename T>
__device__ __forceinline__ T *opaque(T *shared) {
#ifdef __CUDA_ARCH__
    auto address = static_cast<uint32_t>(__cvta_generic_to_shared(shared));
    return static_cast<T *>(__cvta_shared_to_generic(__shfl_sync(__activemask(), address, threadIdx.x)));
#else
    return shared;
#endif
}

inline void carve_chroma(Carver &carver, Picture &picture) {
    const ip_jpeg_frame &frame = picture.frame;
    for (int i = 1; i < frame.component_count; i++) {
        Plane &plane = picture.chroma[i - 1];
        plane.stride = frame.mcus_across * frame.components[i].across * IP_JPEG_BLOCK_SIDE;
        size_t rows = size_t{frame.mcus_down} * frame.components[i].down * IP_JPEG_BLOCK_SIDE;
        carver.carve(plane.samples, rows * plane.stride);
    }
}

inline void connect(Picture &picture, const ip_gpu_decoding &image) {
    picture.file = image.device_file;
    picture.target = image.target;
    picture.outcome = image.outcome;
}

// The start of what the host keeps of a file until its batch runs.
struct Accepted {
    bool has_several_scans;
    size_t scratch_bytes;
    uint64_t nanoseconds; // that its slowest walker takes; a file of one scan has none
};

// The host's part for each kind of file, as in ip_gpu_decoder.
const Accepted *accept_one_scan(ip_bytes file, const ip_jpeg_frame &frame, ip_arena *arena, ip_gpu_need *need);
const Accepted *accept_scans(ip_bytes file, ip_jpeg_frame *frame, ip_arena *arena, ip_gpu_need *need);
void enqueue_one_scan(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count);
void enqueue_scans(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count);

} // namespace jpeg_decode
