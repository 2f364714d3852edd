#pragma once

#include "gpu/queue.h"

// Hands out consecutive parts of one allocation. With a base of 0 it only measures.
struct Carver {
    uintptr_t base;
    size_t used = 0;

    template <typename T>
    void carve(T *&part, size_t count) {
        part = reinterpret_cast<T *>(base + used);
        used += ip_round_up(count * sizeof(T), IP_GPU_ALIGNMENT);
    }
};
