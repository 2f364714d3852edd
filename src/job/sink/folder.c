#include "job/journal/resume.h"
#include "job/sink/store.h"
#include "job/sink/writer.h"

#include <stdlib.h>

// Each starts with its worker's first output.
typedef struct writers {
    int count;
    ip_writer each[];
} writers;

static bool plan(ip_store *store, ip_error *error) {
    return ip_store_recall(store, error) && ip_choose_actions(store->setup, &store->journal, &store->history, error);
}

static bool begin(ip_store *store, int workers, ip_error *error) {
    writers *all = store->state = calloc(1, sizeof *all + (size_t)workers * sizeof *all->each);
    if (!all)
        return ip_fail_memory(error);
    all->count = workers;
    return ip_journal_begin(&store->journal, error);
}

static bool put(ip_store *store, int worker, const ip_input *input, const ip_encoded *file, ip_record *record,
                ip_error *error) {
    ip_writer *writer = &((writers *)store->state)->each[worker];
    if (!writer->journal)
        ip_writer_start(writer, &store->journal, worker);
    return ip_writer_write(writer, input, file, record, error);
}

// The first error stands.
static bool flush(ip_store *store, ip_error *error) {
    writers *all = store->state;
    bool good = true;
    ip_error later;
    for (int i = 0; i < all->count; i++)
        good = (!all->each[i].journal || ip_writer_flush(&all->each[i], good ? error : &later)) && good;
    return good;
}

static bool finish(ip_store *store, ip_error *error) {
    ip_record end = ip_journal_record(&store->journal, IP_RECORD_END);
    end.output_modified = ip_wall_clock();
    return ip_journal_end(&store->journal, &end, error);
}

static void close_writers(ip_store *store) {
    writers *all = store->state;
    for (int i = 0; all && i < all->count; i++)
        ip_writer_free(&all->each[i]);
    free(all);
}

const ip_store_kind ip_folder_store = {
    .plan = plan, .begin = begin, .put = put, .flush = flush, .finish = finish, .close = close_writers};
