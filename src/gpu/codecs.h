// The codecs that run on the GPU, as the executor sees them. A call takes up to IP_MAX_BATCH images of mixed sizes and
// kinds. It only enqueues, and takes no more from the queue than the sum of its images' needs.
#pragma once

#include "codec/codec.h"
#include "gpu/queue.h"

IP_BEGIN_C

// Written on the device, into memory that the caller zeroed.
typedef struct ip_gpu_outcome {
    uint32_t decoder_rejected; // the file is irregular, and the CPU codec must decide
    uint32_t encoder_rejected; // the body overflowed its room
    uint64_t body_size;
} ip_gpu_outcome;

typedef struct ip_gpu_decoding {
    const void *parsed;         // from the decoder's `accepts`, whose file must still be on the host
    const uint8_t *device_file; // the whole file, aligned to 16 bytes
    ip_image target;            // the header's shape, but see `makes_gray`
    ip_gpu_outcome *outcome;
} ip_gpu_decoding;

typedef struct ip_gpu_decoder {
    // Parses the headers of a file that ip_read_header passed. NULL leaves the file to the CPU. Unless the device
    // then rejects it, ip_decode would have succeeded with the same pixels and would have left the header as it is.
    const void *(*accepts)(ip_bytes file, const ip_header *header, ip_arena *arena, ip_gpu_need *need);
    void (*enqueue)(ip_gpu_queue *queue, const ip_gpu_decoding *images, int count);
    bool makes_gray; // a target of one channel gets the `gray` stage's result of an RGB file
    // About how long the part of it takes that no number of multiprocessors makes shorter.
    double (*serial_seconds)(const void *parsed);
} ip_gpu_decoder;

typedef struct ip_gpu_encoding {
    ip_image source; // 8-bit, interleaved
    uint8_t *body;   // aligned to IP_GPU_ALIGNMENT, uninitialised
    size_t room;
    ip_gpu_outcome *outcome;
} ip_gpu_encoding;

// The head and the tail from the host, around the body from the device, are the file that ip_encode gives.
typedef struct ip_gpu_encoder {
    // False leaves the image to the CPU. `room` is for the body, and no part of `need`.
    bool (*accepts)(ip_shape shape, const ip_encode_options *options, size_t *room, ip_gpu_need *need);
    void (*enqueue)(ip_gpu_queue *queue, const ip_encode_options *options, const ip_gpu_encoding *images, int count);
    // Sets `head` and `tail`, given `file->body`, whose start may hold something for the head and is then cut off.
    bool (*frame)(ip_shape shape, const ip_metadata *metadata, const ip_encode_options *options, ip_arena *arena,
                  ip_encoded *file, ip_error *error);
} ip_gpu_encoder;

extern const ip_gpu_decoder ip_gpu_jpeg_decoder;
extern const ip_gpu_decoder ip_gpu_png_decoder;
extern const ip_gpu_decoder ip_gpu_webp_decoder;
extern const ip_gpu_decoder ip_gpu_plain_rows_decoder; // for a file of any format whose header has such rows
extern const ip_gpu_encoder ip_gpu_jpeg_encoder;
extern const ip_gpu_encoder ip_gpu_png_encoder;

IP_END_C
