// --pack: all samples in numbered tars. A tar's record says where in the inputs the next one starts.
#include "core/array.h"
#include "job/journal/resume.h"
#include "job/sink/rows/earlier.h"
#include "job/sink/rows/rows.h"
#include "job/sink/store/bundle.h"
#include "job/source/sidecars.h"
#include "os/digest.h"
#include "os/spelling.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct pack_name {
    char text[64];
} pack_name;

// So many inputs lie before it, and so many members of the next.
typedef struct position {
    uint64_t inputs, members;
} position;

typedef struct packer {
    size_t number; // of the tar in hand
    bool extends;  // that tar exists, and ended early for want of inputs

    size_t resumed_inputs; // that have left the job's list
    uint64_t digest;       // of the inputs before `digested`: their paths, sizes and dates
    size_t digested;

    ip_record *past; // by number, while planning
    size_t past_count;

    ip_text last_name; // of the tar's last sample
    ip_bundle bundle;
} packer;

static pack_name name_of(const ip_setup *setup, size_t number) {
    pack_name name;
    const ip_shard *shard = &setup->shard;
    if (shard->given)
        snprintf(name.text, sizeof name.text, "%06zu.%d-of-%d.tar", number, shard->index, shard->count);
    else
        snprintf(name.text, sizeof name.text, "%06zu.tar", number);
    return name;
}

static bool is_own_name(const ip_setup *setup, const char *name, size_t *number) {
    *number = strtoul(name, NULL, 10);
    return strcmp(name, name_of(setup, *number).text) == 0;
}

// A pipe is never the same twice.
static uint64_t digest_with(uint64_t digest, const ip_input *input) {
    struct stat status = {0};
    stat(input->path, &status);
    uint64_t words[] = {digest, ip_hash_name(input->path), (uint64_t)status.st_size,
                        input->type == IP_INPUT_STREAM ? ip_wall_clock() : ip_modified_at(&status)};
    return ip_digest_parts(&(ip_bytes){(const uint8_t *)words, sizeof words}, 1);
}

// Of all inputs that have a part before the position. Positions only move on.
static uint64_t digest_up_to(packer *self, const ip_inputs *inputs, position end) {
    for (; self->digested < end.inputs; self->digested++)
        self->digest = digest_with(self->digest, &inputs->items[self->digested - self->resumed_inputs]);
    return end.members ? digest_with(self->digest, &inputs->items[end.inputs - self->resumed_inputs]) : self->digest;
}

static bool note_past(void *user, const ip_record *record, ip_record_place place, size_t run, ip_error *error) {
    (void)place;
    ip_store *store = user;
    packer *self = store->state;
    size_t number;
    if (record->type != IP_RECORD_ARCHIVE || !is_own_name(store->setup, record->name, &number) ||
        number > self->past_count)
        return true;
    // Whatever followed an earlier tar of this number no longer fits.
    self->past_count = number;
    if (!store->history.reader.runs[run].agrees)
        return true;
    if (!IP_MAKE_ROOM(self->past, self->past_count))
        return ip_fail_memory(error);
    self->past[self->past_count++] = *record;
    return true;
}

static bool recall(ip_store *store, ip_error *error) {
    const ip_journal *journal = &store->journal;
    for (const ip_state_file *file = journal->found; file < journal->found + journal->found_count; file++)
        if (ip_is_own_state(journal, file) && strcmp(file->kind, "journal") == 0)
            return ip_reader_scan(&store->history.reader, store->setup->folder, file, IP_RECORD_BIT(IP_RECORD_ARCHIVE),
                                  note_past, store, error);
    return true;
}

// Takes the inputs of the tars that are still right off the job's list.
static void skip_finished(ip_store *store) {
    packer *self = store->state;
    ip_inputs *inputs = &store->setup->inputs;
    position reached = {0};
    uint64_t digest = 0;
    for (; self->number < self->past_count; self->number++) {
        const ip_record *record = &self->past[self->number];
        position end = {record->inputs_before, record->members_before};
        if (end.inputs < reached.inputs || end.inputs > inputs->count || (end.inputs == inputs->count && end.members) ||
            digest_up_to(self, inputs, end) != record->input_digest ||
            !ip_is_recorded_output(&store->journal, &store->history, name_of(store->setup, self->number).text, record))
            break;
        self->extends = record->sample_count < (uint64_t)store->setup->options->pack && end.inputs < inputs->count;
        if (self->extends)
            break;
        reached = end;
        digest = self->digest;
    }
    self->digest = digest;
    self->digested = self->resumed_inputs = reached.inputs;
    for (size_t i = 0; i < reached.inputs; i++)
        inputs->items[i].action = IP_ACTION_OMIT;
    ip_inputs_remove_omitted(inputs);
    inputs->members_done = reached.members;
}

static bool check_inputs(const ip_setup *setup, ip_error *error) {
    for (const ip_input *input = setup->inputs.items; input < setup->inputs.items + setup->inputs.count; input++) {
        char real[PATH_MAX], output[2 * PATH_MAX];
        size_t number;
        if (!input->archive || !realpath(input->path, real) || !is_own_name(setup, ip_base_name(real), &number))
            continue;
        snprintf(output, sizeof output, "%s%s", setup->folder, ip_base_name(real));
        if (ip_is_same_file(output, real))
            return ip_fail(error, IP_ERROR_USAGE, "--pack would replace the input %s; choose another output folder",
                           ip_shown(input->path).text);
    }
    return true;
}

static bool plan(ip_store *store, ip_error *error) {
    const ip_setup *setup = store->setup;
    packer *self = store->state = calloc(1, sizeof *self);
    if (!self)
        return ip_fail_memory(error);
    if (!check_inputs(setup, error) || !ip_store_recall(store, error) ||
        (setup->options->resume && !recall(store, error)))
        return false;
    skip_finished(store);
    pack_name next = name_of(setup, self->number);
    bool may_be_own = setup->options->resume && (store->history.unfinished || self->past_count > 0);
    if (setup->options->overwrite || may_be_own || store->journal.root < 0 ||
        faccessat(store->journal.root, next.text, F_OK, 0) != 0)
        return true;
    return ip_fail(error, IP_ERROR_USAGE, "%s%s exists already; --overwrite replaces it%s",
                   ip_shown(setup->folder).text, next.text,
                   setup->options->resume ? "" : ", and --resume continues an earlier job");
}

static bool begin(ip_store *store, int workers, ip_error *error) {
    (void)workers;
    const packer *self = store->state;
    bool good = ip_journal_begin(&store->journal, error);
    for (size_t number = 0; good && number < self->number; number++)
        good = ip_rows_take_roll(store->rows, name_of(store->setup, number).text, NULL, true, error);
    return good;
}

static ip_bundle *bundle_in_hand(ip_store *store, ip_error *error) {
    packer *self = store->state;
    return self->bundle.journal || ip_bundle_open(&self->bundle, &store->journal, store->rows->tally,
                                                  name_of(store->setup, self->number).text, IP_ARCHIVE_TAR, error)
               ? &self->bundle
               : NULL;
}

static bool end_tar(ip_store *store, position end, ip_error *error) {
    packer *self = store->state;
    ip_bundle *bundle = &self->bundle;
    ip_record record = ip_journal_record(&store->journal, IP_RECORD_ARCHIVE);
    record.name = bundle->name;
    record.inputs_before = end.inputs;
    record.members_before = end.members;
    record.input_digest = digest_up_to(self, &store->setup->inputs, end);
    record.sample_count = bundle->samples;
    bool replaces = self->extends || store->setup->options->overwrite;
    if (!(bundle->samples ? ip_bundle_finish(bundle, NULL, replaces, &record, error)
                          : ip_bundle_give_up(bundle, NULL, error))) {
        error->kind = error->kind == IP_ERROR_INPUT ? IP_ERROR_OUTPUT : error->kind;
        return false;
    }
    self->number += bundle->samples > 0;
    self->extends = false;
    ip_text_clear(&self->last_name);
    ip_bundle_close(bundle);
    return ip_rows_take_roll(store->rows, bundle->name, NULL, false, error);
}

// Images of one stem share their sidecars, and come close together.
enum { RECENT_SIDECARS = 64 };

static bool add_sidecars(ip_sample_group *sample, size_t image, const ip_sidecar *sidecar, ip_error *error) {
    for (; sidecar; sidecar = sidecar->next) {
        bool known = false;
        for (size_t i = sample->count; !known && !sample->parts[--i].row && sample->count - i <= RECENT_SIDECARS;)
            known = strcmp(sample->parts[i].input->relative, sidecar->name) == 0;
        if (known)
            continue;
        ip_input input = {sample->parts[image].input->path, sidecar->name, sidecar->modified};
        const ip_input *kept = ip_arena_copy(&sample->arena, &input, sizeof input);
        if (!kept || !IP_MAKE_ROOM(sample->parts, sample->count))
            return ip_fail_memory(error);
        sample->parts[sample->count++] =
            (ip_part){kept, IP_ROLE_OTHER, .bytes = {-1, .memory = sidecar->bytes.data, .size = sidecar->bytes.size}};
    }
    return true;
}

static bool gather_sidecars(const ip_setup *setup, ip_sample_group *sample, ip_error *error) {
    for (size_t i = 0, images = sample->count; i < images && !sample->left_out && !sample->origin->archive; i++) {
        ip_sidecar *first;
        if (ip_read_sidecars(setup->options->sidecars, sample->parts[i].input, &sample->arena, &first, error)
                ? !add_sidecars(sample, i, first, error)
                : !ip_sample_reject(sample, &sample->parts[i], IP_RECORD_FAILED, error->message, error))
            return false;
    }
    return true;
}

// WebDataset would take two neighbours of one name for one sample, and stop at their two pictures.
static bool check_neighbour(packer *self, ip_sample_group *sample, const char *name, ip_error *error) {
    for (size_t i = 0; self->last_name.length && i < sample->count; i++)
        if (sample->parts[i].row && ip_same_sample(self->last_name.data, name))
            return ip_sample_reject(sample, &sample->parts[i], IP_RECORD_FAILED,
                                    "the sample before it in the tar has the same name", error);
    ip_text_clear(&self->last_name);
    ip_text_add(&self->last_name, name);
    return !self->last_name.failed || ip_fail_memory(error);
}

// A full tar ends only when another sample comes, so that no rows are left without one.
static bool keep(ip_store *store, ip_sample_group *sample, ip_error *error) {
    packer *self = store->state;
    const ip_setup *setup = store->setup;
    if (!gather_sidecars(setup, sample, error))
        return false;
    const ip_part *first = sample->parts;
    while (first < sample->parts + sample->count && first->role > IP_ROLE_OTHER)
        first++;
    if (!sample->left_out && first < sample->parts + sample->count) {
        position start = {self->resumed_inputs + (size_t)(sample->origin - setup->inputs.items),
                          sample->origin->archive ? ((const ip_member *)first->input)->number : 0};
        bool full = self->bundle.journal && self->bundle.samples == (size_t)setup->options->pack;
        if ((full && !end_tar(store, start, error)) || !check_neighbour(self, sample, first->input->relative, error))
            return false;
    }
    return bundle_in_hand(store, error) && ip_bundle_add(&self->bundle, sample, false, error);
}

static bool end_archive(ip_store *store, const ip_piece *last, const ip_record *failure, ip_error *error) {
    (void)last;
    return !failure ||
           (bundle_in_hand(store, error) && ip_bundle_note(bundle_in_hand(store, error), failure, 0, error));
}

static bool end_inputs(ip_store *store, ip_error *error) {
    packer *self = store->state;
    return !self->bundle.journal ||
           end_tar(store, (position){self->resumed_inputs + store->setup->inputs.count}, error);
}

static bool flush(ip_store *store, ip_error *error) {
    (void)error;
    ip_bundle_close(&((packer *)store->state)->bundle);
    return true;
}

// The tars that a larger set left behind would pass for a part of this one.
static bool finish(ip_store *store, ip_error *error) {
    size_t stale = ((packer *)store->state)->number;
    while (stale && store->setup->options->overwrite &&
           unlinkat(store->journal.root, name_of(store->setup, stale).text, 0) == 0)
        stale++;
    return ip_store_end_run(store, error);
}

static void close_packer(ip_store *store) {
    packer *self = store->state;
    if (!self)
        return;
    ip_text_free(&self->last_name);
    free(self->past);
    free(self);
}

const ip_store_kind ip_pack_store = {.plan = plan,
                                     .begin = begin,
                                     .keep = keep,
                                     .end_archive = end_archive,
                                     .end_inputs = end_inputs,
                                     .packs = true,
                                     .flush = flush,
                                     .finish = finish,
                                     .close = close_packer};
