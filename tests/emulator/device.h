// What the emulator's own files share.
#pragma once

#include "cuda_runtime.h"

namespace emulator {

struct Architecture {
    int major, minor;
    size_t most_shared_bytes; // of a block, static and dynamic, once a kernel has asked for them
};

const Architecture &architecture();

long setting(const char *name, long usual);

// Keeps a failure for cudaGetLastError, and returns it.
cudaError_t remember(cudaError_t status);

void run_blocks(unsigned blocks, dim3 threads, size_t shared_bytes, void (*body)(const void *), const void *closure);

// Marks the calling thread's __shared__ variables, and later adds up the sizes of those that have been written since.
void mark_static_shared();
size_t written_static_shared();

} // namespace emulator
