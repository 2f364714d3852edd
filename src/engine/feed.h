// What clients hand to the engine. A feed is a run of numbered tickets, with a source that says where each one's bytes
// are and a sink that takes each result.
#pragma once

#include "engine/backlog.h"
#include "engine/shelf.h"
#include "gpu/tensor.h"
#include "work/work.h"

#include <pthread.h>
#include <stdatomic.h>

// An image file's bytes: a range of an open regular file, or memory. The engine copies them to where it needs them.
typedef struct ip_item {
    int descriptor; // -1 for memory
    uint64_t offset;
    const uint8_t *memory;
    size_t size;
} ip_item;

static inline ip_item ip_item_slice(ip_item item, uint64_t offset, size_t size) {
    return (ip_item){item.descriptor, item.offset + offset, item.descriptor < 0 ? item.memory + offset : NULL, size};
}

typedef struct ip_ticket {
    ip_work work;
    ip_item item;
} ip_ticket;

// Sources and sinks are called on the workers' threads, several at once, and in about the order of the numbers. Neither
// may wait for another ticket: the same thread may hold it.
typedef struct ip_source {
    // Fills the item and the request in `work`, whose `index` is set; or fails the ticket in `work.error`.
    void (*open)(void *user, ip_ticket *ticket);
    // Once the item of a ticket that opened has been read.
    void (*close)(void *user, ip_item *item);
    void *user;
} ip_source;

typedef struct ip_sink {
    // Takes a result, good or failed: one for the ticket, or one for each of its `page.count` pages. `worker` is below
    // ip_engine_most_workers. False stops the feed with `error`.
    bool (*deliver)(void *user, int worker, const ip_work *work, ip_error *error);
    void *user;
    ip_gpu_tensor *tensor; // optional: results go into its entries, and reach `deliver` without their bytes
} ip_sink;

typedef struct ip_feed {
    // Set by the client; the rest starts zeroed.
    size_t count;
    ip_source source;
    ip_sink sink;
    ip_format usual_format;       // of most items, if that is known
    bool even_shares;             // each lane takes its share at once, since no long stream of batches hides the waits
    size_t patience;              // by how many tickets a slow one may be put off; the source then opens its file again
    const atomic_bool *cancelled; // optional

    atomic_size_t next_index;
    atomic_bool stopped;
    ip_backlog backlog;
    ip_shelf shelf;
    atomic_size_t further_pages; // beyond one a ticket, so far
    ip_error error;              // why it stopped
    int workers;
    atomic_int places; // for workers; 0 admits them all
    bool done, collected;
    struct ip_feed *later;
} ip_feed;

// The feeds that are not done, which workers take up in turn.
typedef struct ip_feed_queue {
    pthread_mutex_t lock;
    pthread_cond_t has_work, has_finished;
    ip_feed *first;
    atomic_size_t tickets; // of all those feeds, with their further pages
    size_t uncollected;    // tickets of the feeds that their client has not yet waited for, done or not
    bool closing;
} ip_feed_queue;

void ip_feed_queue_start(ip_feed_queue *queue);
void ip_feed_queue_end(ip_feed_queue *queue);
// Makes ip_feed_join give NULL once no ticket is left.
void ip_feed_queue_close(ip_feed_queue *queue);

// The uncollected feeds share `places` by their sizes: a client that is well ahead is in no hurry for this one.
void ip_feed_add(ip_feed_queue *queue, ip_feed *feed, int places);
// From a worker that has joined the feed. Those that have left it come back for the book's `count` pages.
void ip_feed_add_book(ip_feed_queue *queue, ip_feed *feed, ip_book *book, int count, int worker);
// Admits one more worker.
void ip_feed_call_help(ip_feed_queue *queue, ip_feed *feed);

// Waits for a feed with tickets left. It is done, and its client's again, when the last worker has left it.
ip_feed *ip_feed_join(ip_feed_queue *queue);
void ip_feed_leave(ip_feed_queue *queue, ip_feed *feed);

// The first error is the one kept.
void ip_feed_stop(ip_feed_queue *queue, ip_feed *feed, const ip_error *error);
bool ip_feed_wait(ip_feed_queue *queue, ip_feed *feed, ip_error *error);

// The tickets and pages that nobody has taken. Tickets are reckoned to have as many pages as those so far.
static inline size_t ip_feed_left(const ip_feed *feed) {
    size_t taken = ip_min_size(feed->next_index, feed->count), tickets = feed->count - taken;
    return feed->stopped ? 0 : tickets + tickets * feed->further_pages / ip_max_size(taken, 1) + feed->shelf.pages_left;
}

static inline bool ip_feed_check_cancelled(const ip_feed *feed, ip_error *error) {
    return !feed->cancelled || !*feed->cancelled || ip_fail(error, IP_ERROR_CANCELLED, "interrupted");
}
