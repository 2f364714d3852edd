#include "engine/budget.h"

void ip_budget_start(ip_budget *budget, size_t limit) {
    *budget = (ip_budget){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, .limit = limit};
}

void ip_budget_end(ip_budget *budget) {
    pthread_cond_destroy(&budget->changed);
    pthread_mutex_destroy(&budget->lock);
}

void ip_budget_set_aside(ip_budget *budget, size_t size) {
    pthread_mutex_lock(&budget->lock);
    budget->limit -= ip_min_size(size, budget->limit);
    pthread_mutex_unlock(&budget->lock);
}

bool ip_budget_try(ip_budget *budget, size_t *held, size_t wanted) {
    if (wanted <= *held)
        return true;
    pthread_mutex_lock(&budget->lock);
    bool granted = budget->waiters == 0 && budget->used - *held + wanted <= budget->limit;
    if (granted) {
        budget->used += wanted - *held;
        *held = wanted;
    }
    pthread_mutex_unlock(&budget->lock);
    return granted;
}

void ip_budget_release(ip_budget *budget, size_t *held) {
    pthread_mutex_lock(&budget->lock);
    budget->used -= *held;
    *held = 0;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

void ip_budget_wait(ip_budget *budget, size_t *held, size_t wanted) {
    ip_budget_release(budget, held);
    pthread_mutex_lock(&budget->lock);
    unsigned long turn = budget->next_turn++;
    budget->waiters++;
    while (turn != budget->this_turn || (budget->used > 0 && budget->used + wanted > budget->limit))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->waiters--;
    budget->this_turn++;
    budget->used += *held = wanted;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
