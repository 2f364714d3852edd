#include "gpu/pool.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdlib.h>

struct ip_gpu_pool {
    uint8_t *base;
    size_t size;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    ip_gpu_loan *loans;                 // by their start
    unsigned long next_turn, this_turn; // so that a large batch is not starved
};

ip_gpu_pool *ip_gpu_pool_new(size_t size, ip_error *error) {
    ip_gpu_pool *pool = malloc(sizeof *pool);
    void *memory = NULL;
    if (pool && cudaMalloc(&memory, size) == cudaSuccess) {
        *pool = (ip_gpu_pool){memory, size, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
        return pool;
    }
    cudaGetLastError();
    ip_set_error(error, IP_ERROR_MEMORY, "the GPU has no room for %zu MiB", size >> 20);
    free(pool);
    return NULL;
}

void ip_gpu_pool_free(ip_gpu_pool *pool) {
    if (!pool)
        return;
    cudaFree(pool->base);
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

static bool place_in_first_gap(ip_gpu_pool *pool, ip_gpu_loan *loan) {
    ip_gpu_loan **link = &pool->loans;
    for (loan->start = 0; *link && (*link)->start - loan->start < loan->size; link = &(*link)->next)
        loan->start = (*link)->start + (*link)->size;
    if (pool->size - loan->start < loan->size)
        return false;
    loan->next = *link;
    *link = loan;
    return true;
}

bool ip_gpu_pool_borrow(ip_gpu_pool *pool, size_t capacity, ip_gpu_loan *loan, ip_gpu_region *region) {
    size_t size = ip_gpu_rounded(capacity) + IP_GPU_ALIGNMENT; // for reads that run past the last piece
    if (size > pool->size)
        return false;
    loan->size = size;
    pthread_mutex_lock(&pool->lock);
    for (unsigned long turn = pool->next_turn++; turn != pool->this_turn || !place_in_first_gap(pool, loan);)
        pthread_cond_wait(&pool->changed, &pool->lock);
    pool->this_turn++;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    *region = (ip_gpu_region){.base = pool->base + loan->start, .capacity = size - IP_GPU_ALIGNMENT};
    return true;
}

void ip_gpu_pool_give_back(ip_gpu_pool *pool, ip_gpu_loan *loan) {
    pthread_mutex_lock(&pool->lock);
    ip_gpu_loan **link = &pool->loans;
    while (*link != loan)
        link = &(*link)->next;
    *link = loan->next;
    *loan = (ip_gpu_loan){0};
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}
