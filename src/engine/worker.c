#include "engine/worker.h"

#include "codec/pages/pages.h"
#include "core/clock.h"
#include "cpu/process.h"
#include "engine/item.h"
#include "gpu/codec_table.h"
#include "work/outputs.h"

#include <math.h>

static bool deliver(void *user, ip_work *work, ip_error *error) {
    ip_worker *self = user;
    const ip_sink *sink = &self->feed->sink;
    double start = ip_now();
    bool going = !self->feed->stopped && ip_outputs_list(self->shop.recipe, work, &self->shop.scratch, error) &&
                 (!sink->tensor || ip_lane_complete_entry(self->lane.open, work, error)) &&
                 sink->deliver(sink->user, self->number, work, error);
    ip_timings_add(&self->shop.timings, "write", false, ip_now() - start);
    ip_shelf_finish(&self->feed->shelf, work);
    ip_arena_reset(&self->shop.scratch);
    return going;
}

static bool check_cancelled(const ip_feed *feed, ip_error *error) {
    return !feed->cancelled || !*feed->cancelled || ip_fail(error, IP_ERROR_CANCELLED, "interrupted");
}

static bool process(ip_worker *self, ip_work *work, ip_cpu_seconds *seconds, ip_error *error) {
    *seconds = ip_cpu_process(&self->shop, work, self->feed->cancelled);
    for (const ip_work *output = work; output; output = output->next_output)
        if (output->error.kind == IP_ERROR_CANCELLED)
            return check_cancelled(self->feed, error);
    return true;
}

// What the CPU has yet to encode of a batch may take minutes.
static bool deliver_from_lane(void *user, ip_work *work, ip_error *error) {
    const ip_worker *self = user;
    return deliver(user, work, error) && check_cancelled(self->feed, error);
}

// The header is read anew, since a decoder on the host may have changed it.
static bool redo_on_cpu(void *user, ip_work *work, ip_error *error) {
    ip_worker *self = user;
    ip_cpu_seconds seconds;
    work->ran = (ip_ran){IP_RAN_NOWHERE};
    work->error.kind = IP_ERROR_NONE;
    work->next_output = NULL;
    return (!ip_work_read_header(&self->shop, work) || process(self, work, &seconds, error)) &&
           deliver(self, work, error);
}

static double seconds_for_gpus(ip_worker *self, const ip_work *work, const ip_cpu_seconds *seconds) {
    bool made = false;
    double encoding = 0;
    for (const ip_work *output = work; output; output = output->next_output) {
        made |= !output->error.kind;
        if (!output->error.kind && ip_gpu_would_encode(&self->shop, output))
            encoding += seconds->encode[output->output_number];
    }
    return made ? seconds->stages + (ip_gpu_would_decode(&self->shop, work) ? seconds->decode : 0) + encoding : 0;
}

static void consider_gpus(ip_worker *self, const ip_work *work, const ip_cpu_seconds *seconds) {
    ip_crew *crew = self->crew;
    // Tests need a change of device that does not depend on the clock.
    if (crew->gpus_after && self->feed->next_index >= crew->gpus_after) {
        ip_gpus_ask(&crew->gpus);
        ip_gpus_wait(&crew->gpus);
    }
    if (crew->gpus_after || crew->gpus.state != IP_GPUS_UNTRIED)
        return;
    double spared = seconds_for_gpus(self, work, seconds);
    pthread_mutex_lock(&crew->lock);
    ip_forecast_measure(&crew->forecast, spared);
    bool wanted = ip_forecast_wants_gpus(&crew->forecast, ip_feed_left(self->feed), crew->options.threads);
    pthread_mutex_unlock(&crew->lock);
    if (wanted)
        ip_gpus_ask(&crew->gpus);
}

static bool run_on_cpu(ip_worker *self, ip_work *work) {
    ip_cpu_seconds seconds;
    if (!process(self, work, &seconds, &self->error))
        return false;
    consider_gpus(self, work, &seconds);
    return deliver(self, work, &self->error);
}

static bool finish_batch(ip_worker *self) {
    ip_lane *lane = self->lane.open;
    bool going = !lane || ip_lane_finish(lane, &self->error);
    if (lane && ip_lane_failure(lane))
        ip_worker_lane_give_up(&self->lane, self->crew, ip_lane_failure(lane));
    ip_arena_reset(&self->shop.inputs);
    ip_plan_cache_trim(&self->shop.plans);
    self->largest_image = 0;
    return going;
}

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
        if (!finish_batch(self))
            return false;
        ip_lane_settle(self->lane.open);
        ip_workshop_shed(&self->shop);
        ip_budget_wait(&self->crew->budget, &self->held, needed + HEADER_ALLOWANCE);
    }
    return true;
}

// A file is put off when its serial pass would be noticed, and is unusual too. Where a client waits for every batch, it
// cannot be; a core then decodes it sooner than the GPU would, so long as such files are rare.
static ip_lane_patience patience_of(const ip_worker *self, bool may_put_off) {
    enum { UNUSUAL = 2, RARE = 8, FILES_TO_TELL = 16 };
    const double NOTICED_SECONDS = 0.001;
    if (may_put_off && self->files_seen > 0)
        return (ip_lane_patience){fmax(NOTICED_SECONDS, UNUSUAL * self->usual_seconds), false};
    bool rare = self->files_seen >= FILES_TO_TELL && self->usual_seconds < NOTICED_SECONDS / RARE;
    return (ip_lane_patience){self->feed->even_shares && rare ? NOTICED_SECONDS : INFINITY, true};
}

static bool add_to_lane(ip_worker *self, ip_work *work, bool may_put_off) {
    enum { REMEMBERED_FILES = 256 };
    double seconds;
    ip_lane_answer answer = ip_lane_add(self->lane.open, work, patience_of(self, may_put_off), &seconds);
    if (may_put_off || self->feed->even_shares)
        self->usual_seconds +=
            (seconds - self->usual_seconds) / (double)ip_min_size(++self->files_seen, REMEMBERED_FILES);
    if (answer == IP_LANE_TOO_SLOW)
        return ip_backlog_add(&self->feed->backlog, (ip_put_off){work->index, work->input.size, seconds}) ||
               ip_fail_memory(&self->error);
    return answer == IP_LANE_ADDED || deliver(self, work, &self->error);
}

static bool run(ip_worker *self, ip_work *work, bool may_put_off) {
    if (work->error.kind)
        return deliver(self, work, &self->error);
    return self->lane.open ? add_to_lane(self, work, may_put_off) : run_on_cpu(self, work);
}

static void share_threads(ip_worker *self) {
    self->shop.threads = ip_max(self->crew->options.threads / ip_max(ip_workers_wanted(self->crew), 1), 1);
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

static bool take_page(ip_worker *self, const ip_ticket *page) {
    ip_work work = page->work;
    share_threads(self);
    ip_lane_settle(self->lane.open);
    return (work.error.kind || load(self, page, &work)) && run(self, &work, false);
}

static bool take_ticket(ip_worker *self, size_t index, bool may_put_off) {
    const ip_source *source = &self->feed->source;
    ip_ticket ticket = {.work.index = index, .item.descriptor = -1};
    source->open(source->user, &ticket);
    if (ticket.work.error.kind)
        return check_cancelled(self->feed, &self->error) && deliver(self, &ticket.work, &self->error);
    ip_lane_settle(self->lane.open);
    may_put_off = may_put_off && ticket.item.descriptor >= 0; // memory, as from a pipe, may not be there twice
    bool shelved = ip_item_could_be_image(&ticket.item, ticket.work.named_format, &ticket.work.error) &&
                   shelve_large_file(self, &ticket);
    ip_work work = ticket.work;
    bool going = shelved || work.error.kind || load(self, &ticket, &work);
    source->close(source->user, &ticket.item);
    if (going && work.page.needs_book) {
        work.page = (ip_paging){0};
        shelved = shelve(self, work, (ip_mapping){0}, &work.error);
    }
    return going && (shelved || run(self, &work, may_put_off));
}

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

static bool follow_gpus(ip_worker *self) {
    ip_lane_options client = {
        .shop = &self->shop, .user = self, .deliver = deliver_from_lane, .redo_on_cpu = redo_on_cpu};
    ip_worker_lane_follow(&self->lane, self->crew, self->number, self->feed, client);
    if (self->lane.open)
        ip_lane_aim(self->lane.open, self->feed->sink.tensor);
    else if (self->crew->options.device.mode == IP_DEVICE_GPU || self->feed->sink.tensor)
        return ip_fail(&self->error, IP_ERROR_DEVICE, "%s", self->lane.error.message);
    return true;
}

static bool backlog_is_due(const ip_feed *feed) {
    return !feed->stopped && feed->backlog.count > 0 &&
           (ip_feed_left(feed) == 0 || feed->next_index - feed->backlog.first_index > feed->patience);
}

static bool close_batch(ip_worker *self) {
    if (!finish_batch(self))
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
        if (!take_ticket(self, indices[i], false))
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
            return take_page(self, &page);
    }
    size_t index = feed->next_index++;
    return index >= feed->count || take_ticket(self, index, feed->patience > 0);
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
        if (!check_cancelled(feed, &self->error) || !follow_gpus(self))
            return false;
        if (!is_of_use(self) && feed->backlog.count == 0)
            return true;
        if (!(backlog_is_due(feed) ? take_from_backlog(self) : take_next(self)))
            return false;
    }
    return feed->stopped || finish_batch(self);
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
    share_threads(self);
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
