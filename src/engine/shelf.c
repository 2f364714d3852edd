#include "engine/shelf.h"

#include "codec/formats.h"
#include "codec/pages/pages.h"

#include <stdlib.h>

// About so much of a mapped file stays in memory, beside the pages in work.
enum { RESIDENT_BYTES = 8 << 20 };

struct ip_book {
    ip_work request; // for its first page
    ip_arena copy;
    ip_mapping mapping;
    bool is_animation;
    int worker, taken;
    atomic_int unfinished;
    atomic_bool failed;
    ip_book *next_unread;
    LIST_ENTRY(ip_book) neighbours;
};

static void close_book(ip_book *book) {
    ip_pages_close(book->request.page.pages);
    ip_arena_free(&book->copy);
    ip_mapping_close(&book->mapping);
    free(book);
}

ip_book *ip_book_open(const ip_workshop *shop, ip_work *request, ip_mapping *mapping) {
    ip_book *book = malloc(sizeof *book);
    if (!book) {
        ip_mapping_close(mapping);
        (void)ip_fail_memory(&request->error);
        return NULL;
    }
    *book = (ip_book){*request, .mapping = *mapping};
    ip_work *first = &book->request;
    if (!mapping->start)
        first->input.data = ip_arena_copy(&book->copy, request->input.data, request->input.size);
    ip_format format;
    if (!(first->input.data ? ip_work_open_pages(shop, first, mapping->start ? &book->mapping : NULL)
                            : ip_fail_memory(&first->error)) ||
        !first->page.pages || !ip_recognise(first->input, first->named_format, &format, &first->error)) {
        request->error = first->error;
        close_book(book);
        return NULL;
    }
    ip_mapping_shed(&book->mapping);
    book->is_animation = format != IP_FORMAT_TIFF;
    book->unfinished = request->page.count = first->page.count;
    first->page.book = book;
    return book;
}

void ip_shelf_add(ip_shelf *shelf, ip_book *book, int worker) {
    book->worker = worker;
    pthread_mutex_lock(&shelf->lock);
    LIST_INSERT_HEAD(&shelf->books, book, neighbours);
    ip_book **link = &shelf->unread;
    while (*link)
        link = &(*link)->next_unread;
    *link = book;
    shelf->pages_left += (size_t)book->request.page.count;
    pthread_mutex_unlock(&shelf->lock);
}

bool ip_shelf_take(ip_shelf *shelf, int worker, bool is_idle, ip_work *work) {
    pthread_mutex_lock(&shelf->lock);
    ip_book **link = &shelf->unread;
    while (*link && (*link)->is_animation && (*link)->worker != worker && !is_idle)
        link = &(*link)->next_unread;
    ip_book *book = *link;
    int place = book ? book->taken++ : 0;
    // Read here, so that only pages after the one that failed are passed over.
    bool failed = book && book->failed;
    if (book && book->taken == book->request.page.count)
        *link = book->next_unread;
    shelf->pages_left -= book != NULL;
    pthread_mutex_unlock(&shelf->lock);
    if (!book)
        return false;
    *work = book->request;
    work->page.number += place;
    if (failed)
        ip_set_error(&work->error, IP_ERROR_INPUT, "an earlier page has failed");
    else if (!ip_mapping_is_whole(&book->mapping))
        ip_set_error(&work->error, IP_ERROR_INPUT, "the file was cut short while it was read");
    return true;
}

static bool failed_for_all(const ip_work *work) {
    for (; work; work = work->next_output)
        if (!work->error.kind || work->error.kind == IP_ERROR_DROPPED)
            return false;
    return true;
}

void ip_shelf_finish(ip_shelf *shelf, const ip_work *work) {
    ip_book *book = work->page.book;
    if (!book)
        return;
    if (failed_for_all(work))
        book->failed = true;
    size_t resident_pages = RESIDENT_BYTES / (work->input.size / (size_t)work->page.total + 1) + 1;
    if ((size_t)work->page.number % resident_pages == 0)
        ip_mapping_shed(&book->mapping);
    if (--book->unfinished > 0)
        return;
    pthread_mutex_lock(&shelf->lock);
    LIST_REMOVE(book, neighbours);
    pthread_mutex_unlock(&shelf->lock);
    close_book(book);
}

void ip_shelf_free(ip_shelf *shelf) {
    for (ip_book *book = LIST_FIRST(&shelf->books), *next; book; book = next) {
        next = LIST_NEXT(book, neighbours);
        close_book(book);
    }
    LIST_INIT(&shelf->books);
    shelf->unread = NULL;
}
