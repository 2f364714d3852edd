// The host memory that a job's workers may hold between them. Nobody waits while holding any, so nobody deadlocks.
#pragma once

#include "core/portable.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct ip_budget {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t limit, used;
    unsigned long next_turn, this_turn; // waiters are served in turn, so a large image is not starved
    atomic_int waiters;
} ip_budget;

void ip_budget_start(ip_budget *budget, size_t limit);
void ip_budget_end(ip_budget *budget);

// Takes memory out of the budget for good.
void ip_budget_set_aside(ip_budget *budget, size_t size);

// Raises `*held` to `wanted`, unless that is not free or others are waiting.
bool ip_budget_try(ip_budget *budget, size_t *held, size_t wanted);

// Gives back `*held`, then waits to hold `wanted`. More than the whole budget is granted once nobody holds any.
void ip_budget_wait(ip_budget *budget, size_t *held, size_t wanted);

void ip_budget_release(ip_budget *budget, size_t *held);
