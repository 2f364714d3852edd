#include "job/journal/resume.h"
#include "job/sink/rows/rows.h"
#include "job/sink/store/bundle.h"
#include "job/sink/store/writer.h"
#include "job/source/sidecars.h"

#include <stdlib.h>

typedef struct folder {
    ip_bundle **bundles; // by input, for the archives that are being written
    int writer_count;
    ip_writer writers[]; // each starts with its worker's first output
} folder;

static bool plan(ip_store *store, ip_error *error) {
    return ip_store_recall(store, error) && ip_choose_actions(store->setup, &store->journal, &store->history, error);
}

static bool begin(ip_store *store, int workers, ip_error *error) {
    folder *all = store->state = calloc(1, sizeof *all + (size_t)workers * sizeof *all->writers);
    if (!all || !(all->bundles = (ip_bundle **)calloc(store->setup->inputs.count + 1, sizeof(ip_bundle *))))
        return ip_fail_memory(error);
    all->writer_count = workers;
    return ip_journal_begin(&store->journal, error);
}

// They come before their image, whose record then stands for them too.
static bool put_sidecars(ip_writer *writer, const ip_input *input, ip_error *error) {
    if (writer->accompanied == input)
        return true;
    ip_arena arena = {0};
    ip_sidecar *sidecar;
    bool good = ip_read_sidecars(writer->journal->setup->options->sidecars, input, &arena, &sidecar, error);
    for (; good && sidecar; sidecar = sidecar->next)
        good = ip_writer_copy(writer, sidecar, error);
    ip_arena_free(&arena);
    writer->accompanied = good ? input : NULL;
    return good;
}

static bool put(ip_store *store, int worker, const ip_input *input, int output, const ip_payload *file,
                ip_record *record, ip_error *error) {
    ip_writer *writer = &((folder *)store->state)->writers[worker];
    if (!writer->journal)
        ip_writer_start(writer, &store->journal, worker);
    return input->repeated ||
           (put_sidecars(writer, input, error) && ip_writer_write(writer, input, output, file, record, error));
}

static ip_bundle **place_of(const ip_store *store, const ip_input *archive) {
    return &((folder *)store->state)->bundles[archive - store->setup->inputs.items];
}

static ip_bundle *bundle_of(ip_store *store, const ip_input *archive, ip_error *error) {
    ip_bundle **bundle = place_of(store, archive);
    if (*bundle)
        return *bundle;
    char name[PATH_MAX];
    ip_output_name(store->setup, archive, 0, name);
    ip_archive_kind kind = store->setup->options->unpack ? IP_NO_ARCHIVE : archive->archive;
    bool opened = (*bundle = malloc(sizeof **bundle))
                      ? ip_bundle_open(*bundle, &store->journal, store->rows->tally, name, kind, error)
                      : ip_fail_memory(error);
    return opened ? *bundle : NULL;
}

static void close_bundle(ip_bundle **bundle) {
    if (!*bundle)
        return;
    ip_bundle_close(*bundle);
    free(*bundle);
    *bundle = NULL;
}

static bool keep(ip_store *store, ip_sample_group *sample, ip_error *error) {
    ip_bundle *bundle = bundle_of(store, sample->origin, error);
    return bundle && ip_bundle_add(bundle, sample, bundle->kind != IP_NO_ARCHIVE, error);
}

static bool finish_bundle(ip_store *store, ip_bundle *bundle, const ip_piece *last, ip_error *error) {
    ip_record record = ip_journal_record(&store->journal, IP_RECORD_ARCHIVE);
    record.name = last->archive->relative;
    record.input_size = last->archive_size;
    record.input_modified = last->archive->modified;
    if (ip_bundle_finish(bundle, last->archive, store->setup->options->overwrite, &record, error))
        return true;
    if (error->kind != IP_ERROR_INPUT)
        return false;
    ip_error cause = *error;
    ip_record failure = ip_archive_failure(store->rows, last->archive, cause.message);
    return ip_bundle_give_up(bundle, &failure, error);
}

static bool end_archive(ip_store *store, const ip_piece *last, const ip_record *failure, ip_error *error) {
    ip_bundle *bundle = bundle_of(store, last->archive, error);
    if (!bundle || !(failure ? ip_bundle_give_up(bundle, failure, error) : finish_bundle(store, bundle, last, error)))
        return false;
    close_bundle(place_of(store, last->archive));
    last->archive->action = IP_ACTION_FINISHED;
    return true;
}

// The first error stands.
static bool flush(ip_store *store, ip_error *error) {
    folder *all = store->state;
    bool good = true;
    ip_error later;
    for (int i = 0; i < all->writer_count; i++)
        good = (!all->writers[i].journal || ip_writer_flush(&all->writers[i], good ? error : &later)) && good;
    for (size_t i = 0; i < store->setup->inputs.count; i++)
        close_bundle(&all->bundles[i]);
    return good;
}

static void close_folder(ip_store *store) {
    folder *all = store->state;
    if (!all)
        return;
    for (int i = 0; i < all->writer_count; i++)
        ip_writer_free(&all->writers[i]);
    free((void *)all->bundles);
    free(all);
}

const ip_store_kind ip_folder_store = {.plan = plan,
                                       .begin = begin,
                                       .put = put,
                                       .keep = keep,
                                       .end_archive = end_archive,
                                       .flush = flush,
                                       .finish = ip_store_end_run,
                                       .close = close_folder};
