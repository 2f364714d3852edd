// Bringing many small results to the host with one kernel. Both sides work out where each of them lands.
#pragma once

#include "gpu/codecs.h"
#include "pipeline/operation.h"

IP_BEGIN_C

enum {
    IP_PIECE_ALIGNMENT = 16,
    IP_SIZE_OF_BODY = -1, // the encoder will tell it, in the outcome of the same index
};

// Of device memory, each aligned. It is small enough for a kernel's parameter.
typedef struct ip_gpu_pieces {
    int count;
    int32_t sizes[IP_MAX_BATCH];
    const uint8_t *starts[IP_MAX_BATCH];
} ip_gpu_pieces;

// The bytes from where a piece lands to where the next does.
IP_SHARED size_t ip_gpu_piece_room(const ip_gpu_pieces *pieces, int index, const ip_gpu_outcome *outcomes) {
    if (pieces->sizes[index] != IP_SIZE_OF_BODY)
        return ip_round_up((size_t)pieces->sizes[index], IP_PIECE_ALIGNMENT);
    return outcomes[index].encoder_rejected ? 0 : ip_round_up(outcomes[index].body_size, IP_PIECE_ALIGNMENT);
}

// A copy of a larger result takes longer to run than to enqueue, and keeps no multiprocessor.
IP_SHARED bool ip_gpu_are_gathered(int count, size_t total, size_t room) {
    const size_t SMALL_RESULT = 256 << 10;
    return total <= room && total < (size_t)count * SMALL_RESULT;
}

// Into the free part of `pinned`, if ip_gpu_are_gathered. Otherwise it does nothing.
void ip_gpu_gather(ip_gpu_queue *queue, const ip_gpu_pieces *pieces, const ip_gpu_outcome *outcomes,
                   const ip_gpu_region *pinned);

IP_END_C
