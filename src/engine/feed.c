#include "engine/feed.h"

void ip_feed_queue_start(ip_feed_queue *queue) {
    *queue = (ip_feed_queue){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER};
}

void ip_feed_queue_end(ip_feed_queue *queue) {
    pthread_cond_destroy(&queue->has_finished);
    pthread_cond_destroy(&queue->has_work);
    pthread_mutex_destroy(&queue->lock);
}

void ip_feed_queue_close(ip_feed_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->closing = true;
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

static ip_feed **link_to(ip_feed_queue *queue, const ip_feed *feed) {
    ip_feed **link = &queue->first;
    while (*link != feed)
        link = &(*link)->later;
    return link;
}

void ip_feed_add(ip_feed_queue *queue, ip_feed *feed, int places) {
    feed->done = feed->count == 0;
    if (feed->done)
        return;
    pthread_mutex_lock(&queue->lock);
    *link_to(queue, NULL) = feed;
    queue->tickets += feed->count;
    queue->uncollected += feed->count;
    feed->places = (int)ip_divide_up((size_t)places * feed->count, queue->uncollected);
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

void ip_feed_add_book(ip_feed_queue *queue, ip_feed *feed, ip_book *book, int count, int worker) {
    pthread_mutex_lock(&queue->lock);
    queue->tickets += (size_t)count - 1;
    feed->further_pages += (size_t)count - 1;
    ip_shelf_add(&feed->shelf, book, worker);
    pthread_cond_broadcast(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

void ip_feed_call_help(ip_feed_queue *queue, ip_feed *feed) {
    pthread_mutex_lock(&queue->lock);
    feed->places++;
    pthread_cond_signal(&queue->has_work);
    pthread_mutex_unlock(&queue->lock);
}

static ip_feed *first_to_join(const ip_feed_queue *queue) {
    ip_feed *feed = queue->first;
    while (feed && (ip_feed_left(feed) == 0 || (feed->places > 0 && feed->workers >= feed->places)))
        feed = feed->later;
    return feed;
}

ip_feed *ip_feed_join(ip_feed_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    ip_feed *feed;
    while (!(feed = first_to_join(queue)) && !queue->closing)
        pthread_cond_wait(&queue->has_work, &queue->lock);
    if (feed)
        feed->workers++;
    pthread_mutex_unlock(&queue->lock);
    return feed;
}

void ip_feed_leave(ip_feed_queue *queue, ip_feed *feed) {
    pthread_mutex_lock(&queue->lock);
    if (--feed->workers == 0 && ip_feed_left(feed) == 0) {
        *link_to(queue, feed) = feed->later;
        queue->tickets -= feed->count + feed->further_pages;
        ip_shelf_free(&feed->shelf);
        ip_backlog_free(&feed->backlog);
        feed->done = true;
        pthread_cond_broadcast(&queue->has_finished);
    } else if (ip_feed_left(feed) > 0) {
        pthread_cond_signal(&queue->has_work);
    }
    pthread_mutex_unlock(&queue->lock);
}

void ip_feed_stop(ip_feed_queue *queue, ip_feed *feed, const ip_error *error) {
    pthread_mutex_lock(&queue->lock);
    if (!feed->stopped)
        feed->error = *error;
    feed->stopped = true;
    pthread_mutex_unlock(&queue->lock);
}

bool ip_feed_wait(ip_feed_queue *queue, ip_feed *feed, ip_error *error) {
    pthread_mutex_lock(&queue->lock);
    while (!feed->done)
        pthread_cond_wait(&queue->has_finished, &queue->lock);
    if (!feed->collected)
        queue->uncollected -= feed->count;
    feed->collected = true;
    pthread_mutex_unlock(&queue->lock);
    if (feed->stopped)
        *error = feed->error;
    return !feed->stopped;
}
