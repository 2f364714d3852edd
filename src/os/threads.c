#include "os/threads.h"

#include <pthread.h>
#include <stdlib.h>

// libgomp keeps a pool for each thread that opens a region. A fork copies the pool without its threads.
static _Thread_local bool has_forked;
static _Thread_local int proven_threads = 1;

static void note_fork(void) {
    has_forked = true;
}

// At load time, since the pool may be that of the program's own regions.
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

static void *wait_at(void *gate) {
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

static int count_startable(int wanted) {
    pthread_t *threads = malloc((size_t)wanted * sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    int started = 0;
    pthread_mutex_lock(&gate);
    while (threads && started < wanted && pthread_create(&threads[started], NULL, wait_at, &gate) == 0)
        started++;
    pthread_mutex_unlock(&gate);
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return started;
}

// Teams grow one at a time, and take half of what can be started, which leaves room for whatever else is going on.
static int grow_team(int wanted) {
    static pthread_mutex_t growing = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local int most_tried = 1;
    if (wanted <= most_tried)
        return ip_min(wanted, proven_threads);
    if (pthread_mutex_trylock(&growing) != 0)
        return proven_threads;
    most_tried = wanted;
    proven_threads += count_startable(2 * (wanted - proven_threads)) / 2;
#pragma omp parallel num_threads(proven_threads)
    __asm__ volatile(""); // or the compiler drops the region
    pthread_mutex_unlock(&growing);
    return proven_threads;
}

typedef struct call {
    int wanted;
    ip_team_work *work;
    void *user;
} call;

static void *lead_team(void *argument) {
    const call *asked = argument;
    asked->work(asked->user, grow_team(asked->wanted));
    return NULL;
}

void ip_with_team(int wanted, ip_team_work *work, void *user) {
    call asked = {wanted, work, user};
    pthread_t leader;
    if (wanted > 1 && !has_forked)
        lead_team(&asked);
    else if (wanted > 1 && pthread_create(&leader, NULL, lead_team, &asked) == 0)
        pthread_join(leader, NULL);
    else
        work(user, 1);
}
