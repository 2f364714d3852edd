// A worker's way onto a GPU: it collects images into a batch, and runs the batch on a stream of its own. The lanes of
// several workers overlap reading, upload, kernels, download and writing.
#pragma once

#include "gpu/lane_options.h"
#include "gpu/tensor.h"

IP_BEGIN_C

// Starts CUDA on a device, which is slow, and tells how much of its memory is free.
bool ip_gpu_start(int device, size_t *free_bytes, ip_error *error);

// A lane is for one thread alone. Making it takes the host memory for files on their way up and down, and can be done
// while CUDA starts. It must be closed even where it fails to open.
ip_lane *ip_lane_new(size_t staging_bytes, ip_error *error);
bool ip_lane_open(ip_lane *lane, const ip_lane_options *options, ip_error *error);
void ip_lane_close(ip_lane *lane);

// From now on, results go into this tensor's entries, by their index. With NULL they come down to the host.
void ip_lane_aim(ip_lane *lane, ip_gpu_tensor *tensor);

// For each work that is delivered under a tensor. It sends up what the CPU made, and clears the entry of a work that
// failed or has another shape.
bool ip_lane_complete_entry(ip_lane *lane, const ip_work *work, ip_error *error);

// Pinned memory to read a file into, or NULL when too little is left in this batch.
uint8_t *ip_lane_room(ip_lane *lane, size_t size);

typedef enum ip_lane_answer { IP_LANE_ADDED, IP_LANE_FAILED, IP_LANE_TOO_SLOW } ip_lane_answer;

// Limits on a file's serial pass on the GPU.
typedef struct ip_lane_patience {
    double ever_seconds; // beyond this, the host decodes it
    double now_seconds;  // else beyond this, it is turned away, and its room is free again
} ip_lane_patience;

// Adds a copy of a work whose header was read, or fails into `work->error`. A file that no GPU decoder takes is decoded
// now, and joins as pixels.
ip_lane_answer ip_lane_add(ip_lane *lane, ip_work *work, ip_lane_patience patience, double *serial_seconds);

// Whether the batch has a file with a long serial pass, so that more files cost it next to nothing.
bool ip_lane_is_slow(const ip_lane *lane);

// The bytes of files that such a batch takes.
size_t ip_lane_most_bytes(const ip_lane *lane);

// How many slow batches have been closed for want of pinned memory.
int ip_lane_cramped_batches(const ip_lane *lane);
// How often a file, its pixels or its results did not fit the pinned memory.
int ip_lane_overflows(const ip_lane *lane);

// Once, between batches: takes this much pinned memory in place of what it has. False leaves it as it is.
bool ip_lane_widen(ip_lane *lane, size_t staging_bytes);

int ip_lane_count(const ip_lane *lane);
bool ip_lane_is_full(const ip_lane *lane);

// Runs the batch, hands over each of its works, and is empty again.
bool ip_lane_finish(ip_lane *lane, ip_error *error);

// Why the GPU is of no more use, after the CPU finished a batch for it; else NULL.
const ip_error *ip_lane_failure(const ip_lane *lane);

// These two accept NULL. Writes into a tensor may wait for its owner's stream, so they go on after ip_lane_finish.
// Settling waits for them, and gives back what the lane borrowed from its pool. Do that before waiting for others.
void ip_lane_settle(ip_lane *lane);
void ip_lane_drop(ip_lane *lane); // forgets the images that it has collected

IP_END_C
