#include "engine/worker/worker.h"

#include "core/clock.h"
#include "engine/worker/dispatch.h"
#include "engine/worker/intake.h"

// Batches that may be small shrink towards the end of a feed, so that the workers finish together.
static bool batch_is_due(const ip_worker *self) {
    const ip_lane *lane = self->lane.open;
    if (!lane || ip_lane_count(lane) == 0 || ip_lane_is_full(lane))
        return true;
    size_t count = (size_t)ip_lane_count(lane), round = count * (size_t)ip_workers_wanted(self->crew);
    if (self->feed->places > 0)
        return count * (size_t)self->feed->places >= self->feed->count;
    return ip_lane_is_slow(lane) ? round >= self->crew->feeds.tickets : round > ip_feed_left(self->feed);
}

// Arenas that one large image blew up, or that others wait for, go back between batches.
static void yield_memory(ip_worker *self) {
    if (self->crew->budget.waiters == 0 && self->held <= self->crew->options.memory)
        return;
    ip_workshop_shed(&self->shop);
    ip_budget_release(&self->crew->budget, &self->held);
}

static bool is_of_use(const ip_worker *self) {
    return self->lane.open || !self->lane.tried || self->number < self->crew->options.threads;
}

static bool backlog_is_due(const ip_feed *feed) {
    return !feed->stopped && feed->backlog.count > 0 &&
           (ip_feed_left(feed) == 0 || feed->next_index - feed->backlog.first_index > feed->patience);
}

static bool close_batch(ip_worker *self) {
    if (!ip_worker_finish_batch(self))
        return false;
    yield_memory(self);
    ip_worker_lane_fit(&self->lane, self->crew, self->feed);
    return true;
}

static bool take_from_backlog(ip_worker *self) {
    size_t indices[IP_MAX_BATCH];
    if (!close_batch(self))
        return false;
    size_t most_bytes = self->lane.open ? ip_lane_most_bytes(self->lane.open) : 0;
    int count = ip_backlog_take(&self->feed->backlog, IP_MAX_BATCH, most_bytes, indices);
    for (int i = 0; i < count; i++) {
        if (!ip_worker_take_ticket(self, indices[i], IP_LATER_TURN))
            return false;
        if ((i + 1 == count || !self->lane.open || ip_lane_is_full(self->lane.open)) && !close_batch(self))
            return false;
    }
    return true;
}

static bool take_page_or_ticket(ip_worker *self) {
    ip_feed *feed = self->feed;
    if (feed->shelf.pages_left > 0) {
        ip_ticket page = {.item.descriptor = -1};
        if (ip_shelf_take(&feed->shelf, self->number, feed->next_index >= feed->count, &page.work))
            return ip_worker_take_page(self, &page);
    }
    size_t index = feed->next_index++;
    return index >= feed->count ||
           ip_worker_take_ticket(self, index, feed->patience > 0 ? IP_FIRST_TURN : IP_ONLY_TURN);
}

static bool take_next(ip_worker *self) {
    const double HELD_UP_SECONDS = 0.0005; // by a disk, or by a file that a core must decode
    ip_feed *feed = self->feed;
    double start = ip_now();
    if (!take_page_or_ticket(self))
        return false;
    if (feed->places > 0 && feed->places < ip_workers_wanted(self->crew) && ip_now() - start > HELD_UP_SECONDS)
        ip_feed_call_help(&self->crew->feeds, feed);
    return !batch_is_due(self) || close_batch(self);
}

static bool take_tickets(ip_worker *self) {
    ip_feed *feed = self->feed;
    while (ip_feed_left(feed) > 0 || backlog_is_due(feed)) {
        if (!ip_feed_check_cancelled(feed, &self->error) || !ip_worker_follow_gpus(self))
            return false;
        if (!is_of_use(self) && feed->backlog.count == 0)
            return true;
        if (!(backlog_is_due(feed) ? take_from_backlog(self) : take_next(self)))
            return false;
    }
    return feed->stopped || ip_worker_finish_batch(self);
}

// Nobody may wait for memory that an idle worker holds.
static void rest(ip_worker *self) {
    ip_crew *crew = self->crew;
    ip_workshop_reset(&self->shop);
    if (self->held > ip_warm_memory(&crew->options) / (size_t)crew->options.threads)
        ip_workshop_shed(&self->shop);
    ip_budget_release(&crew->budget, &self->held);
    ip_lane_settle(self->lane.open);
}

void ip_worker_start(ip_worker *self, ip_crew *crew, int number) {
    *self = (ip_worker){.crew = crew, .number = number, .shop = ip_workshop_for(crew->options.recipe)};
}

bool ip_worker_serve(ip_worker *self) {
    ip_crew *crew = self->crew;
    self->feed = ip_feed_join(&crew->feeds);
    if (!self->feed)
        return false;
    ip_worker_share_threads(self);
    if (!take_tickets(self))
        ip_feed_stop(&crew->feeds, self->feed, &self->error);
    ip_lane_drop(self->lane.open);
    ip_feed_leave(&crew->feeds, self->feed);
    rest(self);
    return is_of_use(self);
}

void ip_worker_end(ip_worker *self) {
    ip_worker_lane_close(&self->lane, self->crew);
    ip_workshop_free(&self->shop);
}
