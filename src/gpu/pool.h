// A fixed amount of device memory, which lanes borrow a batch at a time.
#pragma once

#include "gpu/queue.h"

IP_BEGIN_C

typedef struct ip_gpu_pool ip_gpu_pool;

// A borrower's own record. Zeroed, it holds nothing.
typedef struct ip_gpu_loan {
    size_t start, size;
    struct ip_gpu_loan *next;
} ip_gpu_loan;

// On the calling thread's current device.
ip_gpu_pool *ip_gpu_pool_new(size_t size, ip_error *error);
void ip_gpu_pool_free(ip_gpu_pool *pool);

// Waits its turn for a region of this capacity. False when the whole pool is too small.
bool ip_gpu_pool_borrow(ip_gpu_pool *pool, size_t capacity, ip_gpu_loan *loan, ip_gpu_region *region);

// No work on the device may still use it.
void ip_gpu_pool_give_back(ip_gpu_pool *pool, ip_gpu_loan *loan);

IP_END_C
