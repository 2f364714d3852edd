#include "job/sink/pages/binder.h"

#include "codec/pages/pages.h"
#include "job/sink/pages/volume.h"
#include "job/sink/sequencer.h"

#include <stdlib.h>
#include <string.h>

#define PAGE_NAMED "page "

typedef struct binding {
    ip_volume volume;
    ip_record *pages;
    int failed_page;
    ip_error failure;
} binding;

struct ip_binder {
    ip_binders *all;
    size_t ticket;
    LIST_ENTRY(ip_binder) neighbours;
    atomic_int awaited; // pages
    ip_sequencer sequencer;
    ip_arena arena; // what the pages' records point at, under the lock of `all`
    ip_volume gathered;
    int count;
    binding outputs[];
};

// A page waits for its turn as this, the sizes of each output's three parts, and their bytes.
typedef struct page_head {
    size_t delay;
    size_t sizes[IP_MAX_OUTPUTS][3];
} page_head;

static size_t head_size(int outputs) {
    return offsetof(page_head, sizes) + (size_t)outputs * sizeof(size_t[3]);
}

static bool add_page(binding *output, ip_record *page, const ip_encoded *bytes, int delay, ip_error *error) {
    ip_error *failure = &output->failure;
    if (failure->kind || page->type == IP_RECORD_DROPPED)
        return true;
    if (page->type == IP_RECORD_FAILED)
        ip_set_error(failure, IP_ERROR_INPUT, "%s", page->cause);
    else if (ip_volume_add(&output->volume, page, bytes, delay, failure))
        return true;
    if (failure->kind == IP_ERROR_OUTPUT) {
        *error = *failure;
        return false;
    }
    output->failed_page = page->page;
    if (!ip_starts_with(failure->message, PAGE_NAMED))
        ip_prefix_error(failure, PAGE_NAMED "%d: ", page->page);
    return true;
}

static bool take_page(void *user, size_t place, const uint8_t *bytes, ip_error *error) {
    ip_binder *binder = user;
    page_head head;
    memcpy(&head, bytes, head_size(binder->count));
    bytes += head_size(binder->count);
    for (int i = 0; i < binder->count; i++) {
        const size_t *sizes = head.sizes[i];
        ip_encoded page = {{bytes, sizes[0]}, {bytes + sizes[0], sizes[1]}, {bytes + sizes[0] + sizes[1], sizes[2]}};
        bytes += ip_encoded_size(&page);
        if (!add_page(&binder->outputs[i], &binder->outputs[i].pages[place], &page, (int)head.delay, error))
            return false;
    }
    return true;
}

// In place, a file that loses a page fails.
static bool keeps_every_page(const ip_recipe *recipe, const ip_work *output) {
    return (output->replaces_input || !ip_recipe_pipeline(recipe, output->output_number)->may_drop) &&
           output->page.count == output->page.total;
}

static bool start_output(const ip_binder *binder, binding *output, const ip_work *work, ip_error *error) {
    const ip_binders *all = binder->all;
    // One page stays as it is, but a TIFF's may say something of the others, which the joiner sees to.
    ip_format format =
        work->page.count > 1 || work->output_format == IP_FORMAT_TIFF ? work->output_format : IP_FORMAT_NONE;
    output->volume = (ip_volume){format, NULL, all->memory / 2 / (size_t)binder->count, {all->spill_folder}};
    output->pages = calloc((size_t)work->page.count, sizeof *output->pages);
    if (!output->pages)
        return ip_fail_memory(error);
    return !ip_format_joins_pages(format) ||
           (output->volume.joiner =
                ip_joiner_open(format, ip_pages_loops(work->page.pages), keeps_every_page(all->recipe, work), error));
}

// Called with the lock. One that fails stays in the list, for ip_binders_clear.
static ip_binder *binder_for(ip_binders *all, const ip_work *work, int count, ip_error *error) {
    ip_binder *binder = LIST_FIRST(&all->open);
    while (binder && binder->ticket != work->index)
        binder = LIST_NEXT(binder, neighbours);
    if (binder)
        return binder;
    if (!(binder = calloc(1, sizeof *binder + (size_t)count * sizeof(binding)))) {
        (void)ip_fail_memory(error);
        return NULL;
    }
    *binder = (ip_binder){all, SIZE_MAX, .awaited = work->page.count, .count = count};
    binder->sequencer =
        (ip_sequencer){(size_t)work->page.count, all->memory / 2, {all->spill_folder}, take_page, binder};
    binder->gathered.spill.folder = all->spill_folder;
    LIST_INSERT_HEAD(&all->open, binder, neighbours);
    size_t ticket = work->index;
    for (binding *output = binder->outputs; work; work = work->next_output)
        if (!start_output(binder, output++, work, error))
            return NULL;
    if (!ip_sequencer_start(&binder->sequencer, error))
        return NULL;
    binder->ticket = ticket;
    return binder;
}

// The record of the first page that was made, or else of the first, stands for the whole.
static void sum_up(const binding *output, int page_count, ip_record *whole) {
    const ip_record *first = output->pages;
    while (output->volume.pages && first->cause)
        first++;
    *whole = *first;
    whole->page = 0;
    whole->pages = output->pages;
    whole->page_count = page_count;
    whole->numbered = ip_volume_is_numbered(&output->volume);
    for (const ip_record *page = first; page < output->pages + page_count; page++) {
        whole->outcome.notes |= page->outcome.notes;
        if (page->outcome.ran.stages == IP_RAN_ON_GPU)
            whole->outcome.ran = page->outcome.ran;
    }
}

static bool finish_output(binding *output, const ip_work *work, ip_product *product, ip_error *error) {
    ip_error *failure = &output->failure;
    size_t made = output->volume.pages;
    product->bytes = (ip_payload){0};
    if (!failure->kind && work->replaces_input && made > 0 && made < (size_t)work->page.count)
        ip_set_error(
            failure, IP_ERROR_INPUT,
            "replacing this file would lose the pages that are dropped, so it stays as it is; write to another "
            "folder");
    if (failure->kind || (made > 0 && !ip_volume_finish(&output->volume, &product->bytes, failure))) {
        product->record = (ip_record){IP_RECORD_FAILED, .input_size = work->input.size, .cause = failure->message,
                                      .page = output->failed_page};
        if (failure->kind == IP_ERROR_OUTPUT)
            *error = *failure;
        return failure->kind != IP_ERROR_OUTPUT;
    }
    sum_up(output, work->page.count, &product->record);
    product->record.output_size = ip_payload_size(&product->bytes);
    return true;
}

static ip_binder *keep_records(ip_binders *all, const ip_work *work, const ip_product *products, int count,
                               size_t place, ip_error *error) {
    pthread_mutex_lock(&all->lock);
    ip_binder *binder = binder_for(all, work, count, error);
    for (int i = 0; binder && i < count; i++) {
        ip_record *page = &binder->outputs[i].pages[place];
        *page = products[i].record;
        if (!ip_record_hold(page, &binder->arena)) {
            (void)ip_fail_memory(error);
            binder = NULL;
        }
        // Results count on this name to be static, since they outlast the binder.
        page->outcome.source.format = products[i].record.outcome.source.format;
    }
    pthread_mutex_unlock(&all->lock);
    return binder;
}

bool ip_bind_page(ip_binders *binders, const ip_work *work, ip_product *products, int count, ip_binder **bound,
                  ip_error *error) {
    size_t place = (size_t)(work->page.number - binders->recipe->pages.first);
    ip_binder *binder = keep_records(binders, work, products, count, place, error);
    page_head head;
    head.delay = (size_t)ip_pages_delay(work->page.pages, work->page.number);
    ip_bytes parts[1 + 3 * IP_MAX_OUTPUTS], *next = parts;
    *next++ = (ip_bytes){(const uint8_t *)&head, head_size(count)};
    for (int i = 0; i < count; i++) {
        const ip_encoded *page = &products[i].bytes.memory;
        head.sizes[i][0] = (*next++ = page->head).size;
        head.sizes[i][1] = (*next++ = page->body).size;
        head.sizes[i][2] = (*next++ = page->tail).size;
    }
    if (!binder || !ip_sequencer_put(&binder->sequencer, place, parts, (int)(next - parts), error))
        return false;
    // Whoever consumes has not yet come here, so the last to come finds every page taken.
    if (--binder->awaited > 0)
        return true;
    ip_sequencer_free(&binder->sequencer);
    *bound = binder;
    for (int i = 0; i < count; i++)
        if (!finish_output(&binder->outputs[i], work, &products[i], error))
            return false;
    return true;
}

bool ip_binder_gather(ip_binder *binder, const ip_product *products, int count, ip_payload *bytes, ip_error *error) {
    *bytes = products->bytes;
    for (int i = 0; count > 1 && i < count; i++) {
        if (!ip_volume_append(&binder->gathered, &products[i].bytes, error))
            return false;
        ip_volume_free(&binder->outputs[i].volume);
    }
    return count == 1 || ip_volume_finish(&binder->gathered, bytes, error);
}

void ip_binder_close(ip_binder *binder) {
    if (!binder)
        return;
    pthread_mutex_lock(&binder->all->lock);
    LIST_REMOVE(binder, neighbours);
    pthread_mutex_unlock(&binder->all->lock);
    for (int i = 0; i < binder->count; i++) {
        ip_volume_free(&binder->outputs[i].volume);
        free(binder->outputs[i].pages);
    }
    ip_volume_free(&binder->gathered);
    ip_sequencer_free(&binder->sequencer);
    ip_arena_free(&binder->arena);
    free(binder);
}

void ip_binders_clear(ip_binders *binders) {
    for (ip_binder *binder = LIST_FIRST(&binders->open), *next; binder; binder = next) {
        next = LIST_NEXT(binder, neighbours);
        ip_binder_close(binder);
    }
}
