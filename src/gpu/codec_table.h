// Which codecs a GPU has. Each says itself what it accepts. These functions exist in every build.
#pragma once

#include "gpu/codecs.h"
#include "work/work.h"

IP_BEGIN_C

typedef struct ip_gpu_codec {
    ip_format format;
    const ip_gpu_decoder *decoder;
    const ip_gpu_encoder *encoder; // or NULL
    bool decodes_in_large_batches; // a file takes one multiprocessor, so a small batch takes as long as a large one
} ip_gpu_codec;

// NULL for a format that only the CPU knows.
const ip_gpu_codec *ip_gpu_codec_of(ip_format format);

// The decoder that takes a work whose header was read, or NULL. `parsed` lies among the shop's inputs.
const ip_gpu_decoder *ip_gpu_decoder_for(ip_workshop *shop, const ip_work *work, const void **parsed,
                                         ip_gpu_need *need);

// The encoder that takes a work whose shape is known, or NULL.
const ip_gpu_encoder *ip_gpu_encoder_for(const ip_workshop *shop, const ip_work *work, size_t *room, ip_gpu_need *need);

bool ip_gpu_would_decode(ip_workshop *shop, const ip_work *work);
bool ip_gpu_would_encode(const ip_workshop *shop, const ip_work *work);

IP_END_C
