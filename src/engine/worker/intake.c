#include "engine/worker/intake.h"

#include "codec/pages/pages.h"
#include "core/clock.h"
#include "cpu/process.h"
#include "engine/item.h"
#include "engine/worker/dispatch.h"

static size_t memory_with(const ip_worker *self, size_t for_image) {
    return ip_arena_footprint(ip_arena_used(&self->shop.inputs)) + ip_arena_footprint(for_image);
}

static bool hold_memory(ip_worker *self, size_t for_image) {
    self->largest_image = ip_max_size(self->largest_image, for_image);
    return ip_budget_try(&self->crew->budget, &self->held, memory_with(self, self->largest_image));
}

static bool read_item(ip_worker *self, const ip_item *item, ip_work *work) {
    uint8_t *room = self->lane.open ? ip_lane_room(self->lane.open, item->size) : NULL;
    room = room ? room : ip_arena_take(&self->shop.inputs, item->size);
    if (!room)
        return ip_fail_memory(&work->error);
    double start = ip_now();
    bool read = ip_item_read(item, room, &work->input, &work->error);
    ip_timings_add(&self->shop.timings, "read", false, ip_now() - start);
    return read;
}

// False too for a file whose pages a book must hold.
static bool read_single_image(ip_worker *self, const ip_item *item, ip_work *work) {
    if (!read_item(self, item, work) ||
        (self->shop.recipe->pages.first && !ip_work_open_pages(&self->shop, work, NULL)))
        return false;
    ip_pages_close(work->page.pages);
    work->page.pages = NULL;
    return !work->page.needs_book;
}

// Reads the bytes and their header into `work`, which may fail. False means that `needed` bytes are not free for now.
static bool try_to_load(ip_worker *self, const ip_ticket *ticket, ip_work *work, size_t *needed) {
    *work = ticket->work;
    if (!hold_memory(self, ticket->item.size))
        return false;
    if ((!work->page.book && !read_single_image(self, &ticket->item, work)) || !ip_work_read_header(&self->shop, work))
        return true;
    size_t memory = ip_cpu_process_memory(&self->shop, work);
    *needed = ip_max_size(*needed, memory_with(self, memory));
    return hold_memory(self, memory);
}

static bool load(ip_worker *self, const ip_ticket *ticket, ip_work *work) {
    enum { HEADER_ALLOWANCE = 64 << 10 };
    size_t needed = ip_arena_footprint(ticket->item.size);
    while (!try_to_load(self, ticket, work, &needed)) {
        if (!ip_worker_finish_batch(self))
            return false;
        ip_lane_settle(self->lane.open);
        ip_workshop_shed(&self->shop);
        ip_budget_wait(&self->crew->budget, &self->held, needed + HEADER_ALLOWANCE);
    }
    return true;
}

// False for a plain file, and for one that fails.
static bool shelve(ip_worker *self, ip_work request, ip_mapping mapping, ip_error *failure) {
    ip_crew *crew = self->crew;
    ip_book *book = ip_book_open(&self->shop, &request, &mapping);
    *failure = request.error;
    if (!book)
        return false;
    int workers = ip_workers_wanted(crew);
    ip_feed_add_book(&crew->feeds, self->feed, book, request.page.count, self->number);
    if (ip_workers_wanted(crew) > workers && !self->stands_in)
        crew->hire(crew->engine);
    return true;
}

// Books are held outside the budget, so a large file is never read as a whole to find out whether it is one.
static bool shelve_large_file(ip_worker *self, ip_ticket *ticket) {
    enum { SHARE = 16, MOST_BYTES = 32 << 20 };
    const ip_engine_options *options = &self->crew->options;
    const ip_item *item = &ticket->item;
    ip_mapping mapping;
    if (!options->recipe->pages.first || item->descriptor < 0 ||
        item->size <= ip_min_size(options->memory / SHARE / (size_t)options->threads, MOST_BYTES) ||
        !ip_mapping_open(&mapping, item->descriptor, item->offset, item->size))
        return false;
    ticket->work.input = mapping.bytes;
    bool shelved = shelve(self, ticket->work, mapping, &ticket->work.error);
    ticket->work.input = (ip_bytes){0};
    return shelved;
}

bool ip_worker_take_ticket(ip_worker *self, size_t index, ip_turn turn) {
    const ip_source *source = &self->feed->source;
    ip_ticket ticket = {.work.index = index, .item.descriptor = -1};
    source->open(source->user, &ticket);
    if (ticket.work.error.kind)
        return ip_feed_check_cancelled(self->feed, &self->error) && ip_worker_run(self, &ticket.work, turn);
    ip_lane_settle(self->lane.open);
    if (ticket.item.descriptor < 0) // memory, as from a pipe, may not be there twice
        turn = IP_ONLY_TURN;
    bool shelved = ip_item_could_be_image(&ticket.item, ticket.work.named_format, &ticket.work.error) &&
                   shelve_large_file(self, &ticket);
    ip_work work = ticket.work;
    bool going = shelved || work.error.kind || load(self, &ticket, &work);
    source->close(source->user, &ticket.item);
    if (going && work.page.needs_book) {
        work.page = (ip_paging){0};
        shelved = shelve(self, work, (ip_mapping){0}, &work.error);
    }
    return going && (shelved || ip_worker_run(self, &work, turn));
}

bool ip_worker_take_page(ip_worker *self, const ip_ticket *page) {
    ip_work work = page->work;
    ip_worker_share_threads(self);
    ip_lane_settle(self->lane.open);
    return (work.error.kind || load(self, page, &work)) && ip_worker_run(self, &work, IP_ONLY_TURN);
}
