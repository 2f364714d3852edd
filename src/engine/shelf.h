// A ticket that turns out to have several pages becomes a book on its feed's shelf. Any worker takes the next page from
// there as it would a ticket, so the file is read once and its pages share threads and batches.
#pragma once

#include "os/mapping.h"
#include "work/work.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

typedef struct ip_book ip_book;

// Zeroed, it is empty.
typedef struct ip_shelf {
    pthread_mutex_t lock;
    LIST_HEAD(, ip_book) books; // until their last page is finished
    ip_book *unread;            // those with pages to take, oldest first
    atomic_size_t pages_left;
} ip_shelf;

// For a request whose `input` is the whole file. The book copies that, or else takes over the `mapping` that holds it.
// NULL for a plain file, or when the request has failed.
ip_book *ip_book_open(const ip_workshop *shop, ip_work *request, ip_mapping *mapping);

void ip_shelf_add(ip_shelf *shelf, ip_book *book, int worker);

// Makes `work` the next page, which may have failed already. Frames are drawn one over the other, so a worker takes
// those of another's book only when it `is_idle`. False when there is none for it.
bool ip_shelf_take(ip_shelf *shelf, int worker, bool is_idle, ip_work *work);

// Once a page has been delivered. Nothing of its work may be read after this.
void ip_shelf_finish(ip_shelf *shelf, const ip_work *work);

void ip_shelf_free(ip_shelf *shelf);
