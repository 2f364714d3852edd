// Many results in one .npy, which grows in the state folder until it is whole.
#include "codec/npy.h"
#include "job/journal/roll.h"
#include "job/sink/store/store.h"
#include "os/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COPY_BLOCK = 1 << 20 };

typedef struct ip_stack {
    ip_journal *journal;
    ip_shape shape;
    uint64_t count;

    int earlier; // the file that holds the entries of earlier runs, or -1
    bool earlier_is_finished;
    uint64_t earlier_size;
    size_t still_to_keep; // entries of that file

    int file; // -1 for as long as the earlier file serves as it is
    ip_held_lines lines;

    ip_roll roll; // of the archive in hand
    uint64_t archive_entries;
} ip_stack;

static uint64_t entry_offset(ip_shape shape, uint64_t index) {
    return IP_NPY_HEADER_SIZE + index * ip_dense_bytes(shape);
}

// An unfinished file, or else the finished one if it is still as the journal last saw it.
static void open_earlier(ip_stack *stack, const ip_history *history) {
    const ip_journal *journal = stack->journal;
    char part[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    stack->earlier = openat(journal->folder, part, O_RDWR | O_NOFOLLOW | O_CLOEXEC);
    stack->earlier_is_finished = stack->earlier < 0;
    if (stack->earlier_is_finished && history->stack_is_whole)
        stack->earlier = openat(journal->root, journal->setup->name, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (stack->earlier < 0 || fstat(stack->earlier, &status) != 0 ||
        (stack->earlier_is_finished &&
         ((uint64_t)status.st_size != history->stack_size || ip_modified_at(&status) != history->stack_modified)))
        ip_close(&stack->earlier);
    else
        stack->earlier_size = (uint64_t)status.st_size;
}

static bool is_present(const ip_stack *stack, const ip_input *input, const ip_record *record) {
    char name[IP_ROLL_NAME_SIZE];
    uint64_t entry_bytes = input->archive ? record->entry_bytes : ip_dense_bytes(record->outcome.shape);
    return (record->type == IP_RECORD_ARCHIVE) == (input->archive != 0) && entry_bytes > 0 &&
           record->index + ip_record_pictures(record) <= (stack->earlier_size - IP_NPY_HEADER_SIZE) / entry_bytes &&
           (!input->archive ||
            ip_roll_is_whole(stack->journal, ip_roll_name(stack->journal->setup, input, name), record));
}

// Marks the inputs whose entries can be kept.
static bool plan(ip_store *store, ip_error *error) {
    ip_setup *setup = store->setup;
    ip_history *history = &store->history;
    ip_stack *stack = store->state = malloc(sizeof *stack);
    if (!stack)
        return ip_fail_memory(error);
    *stack = (ip_stack){.journal = &store->journal, .earlier = -1, .file = -1};
    if (!ip_store_recall(store, error) || !ip_history_recall_dropped(history, setup, error))
        return false;
    if (setup->options->resume && history->entries)
        open_earlier(stack, history);
    for (size_t i = 0; stack->earlier_size > IP_NPY_HEADER_SIZE && i < setup->inputs.count; i++) {
        ip_input *input = &setup->inputs.items[i];
        ip_record record;
        if (!input->record || input->action == IP_ACTION_RESUMED || (input->archive && input->repeated))
            continue;
        if (!ip_history_fetch(history, input, 0, &record, error))
            return false;
        if (is_present(stack, input, &record) && ip_input_is_unchanged(input, &record)) {
            input->action = IP_ACTION_RESUMED;
            stack->still_to_keep += input->archive ? record.entry_count : ip_record_pictures(&record);
        }
    }
    return true;
}

static bool begin(ip_store *store, int workers, ip_error *error) {
    (void)workers;
    return ip_journal_begin(&store->journal, error);
}

static bool copy_earlier(const ip_stack *stack, uint64_t from, uint64_t to, uint64_t size) {
    uint8_t *block = malloc(COPY_BLOCK);
    bool good = block != NULL;
    for (uint64_t done = 0; good && done < size; done += COPY_BLOCK) {
        ip_bytes piece = {block, ip_min_size(size - done, COPY_BLOCK)};
        good = ip_read_at(stack->earlier, block, piece.size, from + done) && ip_write_at(stack->file, piece, to + done);
    }
    free(block);
    return good;
}

// It gets its name once it holds what is kept. Mounted buckets cannot rename a file that is open.
static bool start_new_part(ip_stack *stack, uint64_t kept) {
    const ip_journal *journal = stack->journal;
    char part[IP_STATE_NAME_SIZE], temporary[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    ip_state_name(journal, "tmp", temporary);
    bool replaces = stack->earlier >= 0;
    int flags = O_RDWR | O_NOFOLLOW | O_CLOEXEC;
    stack->file = openat(journal->folder, replaces ? temporary : part, flags | O_CREAT | O_TRUNC, 0666);
    if (stack->file < 0 || !replaces)
        return stack->file >= 0;
    bool filled = (stack->count == 0 || copy_earlier(stack, 0, 0, kept)) &&
                  (!journal->setup->options->sync || fsync(stack->file) == 0);
    if (!filled)
        ip_close(&stack->file);
    bool named = filled && close(stack->file) == 0 && renameat(journal->folder, temporary, journal->folder, part) == 0;
    int cause = errno;
    unlinkat(journal->folder, temporary, 0);
    errno = cause;
    stack->file = named ? openat(journal->folder, part, flags) : -1;
    return stack->file >= 0;
}

// From here on the stack differs from the earlier file. That one is continued, unless it is the finished file or has
// entries that are yet to move.
static bool start_writing(ip_stack *stack, ip_error *error) {
    const ip_journal *journal = stack->journal;
    bool sync = journal->setup->options->sync;
    ip_record cut = ip_journal_record(journal, IP_RECORD_CUT);
    cut.index = stack->count;
    if (!ip_journal_append(journal, &cut, sync || stack->earlier >= 0, error))
        return false;
    uint64_t kept = entry_offset(stack->shape, stack->count);
    if (stack->earlier >= 0 && !stack->earlier_is_finished && stack->still_to_keep == 0) {
        stack->file = stack->earlier;
        stack->earlier = -1;
        return ftruncate(stack->file, (off_t)kept) == 0 || ip_fail_writing(error, journal->setup->output);
    }
    return start_new_part(stack, kept) || ip_fail_writing(error, journal->setup->output);
}

static void describe_shape(ip_shape shape, char text[48]) {
    bool planar = shape.layout == IP_PLANAR;
    snprintf(text, 48, "(%d, %d, %d)", planar ? shape.channels : shape.height, planar ? shape.height : shape.width,
             planar ? shape.width : shape.channels);
}

static bool refuse_shape(const ip_stack *stack, ip_shape shape, ip_error *error) {
    char own[48], wanted[48];
    if (shape.sample != stack->shape.sample)
        return ip_fail(
            error, IP_ERROR_INPUT,
            "its samples have %d bits, and the stack's %d; the stage depth:8 or normalize gives every image one type",
            8 * ip_sample_bytes(shape.sample), 8 * ip_sample_bytes(stack->shape.sample));
    describe_shape(shape, own);
    describe_shape(stack->shape, wanted);
    return ip_fail(error, IP_ERROR_INPUT, "its shape %s differs from the stack's %s; %s", own, wanted,
                   shape.channels != stack->shape.channels ? "the stage rgb gives every image three channels"
                                                           : "resize:fill=WxH or crop gives every image one size");
}

static bool flush(ip_store *store, ip_error *error) {
    ip_stack *stack = store->state;
    if (stack->lines.text.length > 0 && stack->file >= 0 && stack->journal->setup->options->sync &&
        fdatasync(stack->file) != 0) {
        ip_text_clear(&stack->lines.text);
        return ip_fail_writing(error, stack->journal->setup->output);
    }
    return ip_journal_flush(stack->journal, &stack->lines, error);
}

static bool append(ip_store *store, ip_record *record, const ip_payload *samples, ip_error *error) {
    ip_stack *stack = store->state;
    size_t entries = ip_record_pictures(record);
    ip_shape shape = record->outcome.shape;
    if (stack->count == 0)
        stack->shape = shape;
    bool fits = ip_same_shape(shape, stack->shape);
    bool stays = !samples && stack->file < 0 && record->index == stack->count;
    if (fits && !stays && stack->file < 0 && !start_writing(stack, error))
        return false;
    stack->still_to_keep -= samples ? 0 : entries;
    if (!fits)
        return refuse_shape(stack, shape, error);
    if (stays) {
        stack->count += entries;
        return true;
    }
    uint64_t offset = entry_offset(shape, stack->count);
    if (samples ? !ip_payload_write_at(samples, stack->file, offset)
                : !copy_earlier(stack, entry_offset(shape, record->index), offset, entries * ip_dense_bytes(shape)))
        return ip_fail_writing(error, stack->journal->setup->output);
    record->type = IP_RECORD_STACKED;
    record->index = stack->count;
    stack->count += entries;
    ip_journal_add(&stack->lines.text, record);
    return !ip_lines_are_due(&stack->lines) || flush(store, error);
}

static bool note(ip_store *store, const ip_input *archive, ip_record *row, ip_error *error) {
    ip_stack *stack = store->state;
    char name[IP_ROLL_NAME_SIZE];
    if (!stack->roll.journal &&
        !ip_roll_open(&stack->roll, stack->journal, ip_roll_name(store->setup, archive, name), error))
        return false;
    stack->archive_entries += ip_record_has_cause(row) ? 0 : ip_record_pictures(row);
    row->type = ip_record_has_cause(row) ? row->type : IP_RECORD_PACKED;
    return ip_roll_add(&stack->roll, row, error);
}

// One that is damaged, or has no entry, is read again.
static bool end_archive(ip_store *store, const ip_piece *last, const ip_record *failure, ip_error *error) {
    ip_stack *stack = store->state;
    bool resumable = !failure && stack->archive_entries > 0 && !last->archive->repeated;
    bool good = !resumable || ip_roll_commit(&stack->roll, error);
    if (good && resumable) {
        ip_record record = ip_journal_record(stack->journal, IP_RECORD_ARCHIVE);
        record.name = last->archive->path;
        record.index = stack->count - 1;
        record.input_size = last->archive_size;
        record.input_modified = last->archive->modified;
        record.entry_count = stack->archive_entries;
        record.entry_bytes = ip_dense_bytes(stack->shape);
        record.roll_size = stack->roll.size;
        ip_journal_add(&stack->lines.text, &record);
        good = flush(store, error);
    }
    ip_roll_close(&stack->roll);
    stack->archive_entries = 0;
    return good;
}

static bool complete_file(ip_stack *stack, struct stat *status) {
    const ip_journal *journal = stack->journal;
    uint8_t header[IP_NPY_HEADER_SIZE];
    ip_npy_write_stack_header(stack->shape, stack->count, header);
    ip_inherit_permissions(stack->file, journal->root, journal->setup->name);
    if (!ip_write_at(stack->file, (ip_bytes){header, sizeof header}, 0) ||
        (journal->setup->options->sync && fsync(stack->file) != 0))
        return false;
    int file = stack->file;
    stack->file = -1;
    char part[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    if (close(file) == 0)
        return fstatat(journal->folder, part, status, 0) == 0;
    // Nothing tells which entries a failed close lost.
    int cause = errno;
    unlinkat(journal->folder, part, 0);
    errno = cause;
    return false;
}

// Gives the file its name, unless it has no entry.
static bool finish(ip_store *store, ip_error *error) {
    ip_stack *stack = store->state;
    ip_journal *journal = stack->journal;
    const ip_setup *setup = journal->setup;
    bool unchanged = stack->file < 0 && stack->earlier_is_finished &&
                     stack->earlier_size == entry_offset(stack->shape, stack->count);
    if (unchanged || stack->count == 0)
        return true;
    if ((stack->file < 0 && !start_writing(stack, error)) || !flush(store, error))
        return false;
    struct stat status;
    if (!complete_file(stack, &status))
        return ip_fail_writing(error, setup->output);
    ip_record end = ip_journal_record(journal, IP_RECORD_END);
    end.output_size = (uint64_t)status.st_size;
    end.output_modified = ip_modified_at(&status);
    char part[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    return ip_journal_end(journal, &end, error) && ((renameat(journal->folder, part, journal->root, setup->name) == 0 &&
                                                     (!setup->options->sync || ip_sync_folder(journal->root))) ||
                                                    ip_fail_writing(error, setup->output));
}

static void close_stack(ip_store *store) {
    ip_stack *stack = store->state;
    if (!stack)
        return;
    ip_close(&stack->file);
    ip_close(&stack->earlier);
    ip_roll_close(&stack->roll);
    ip_text_free(&stack->lines.text);
    free(stack);
}

const ip_store_kind ip_stack_store = {.plan = plan,
                                      .begin = begin,
                                      .append = append,
                                      .note = note,
                                      .end_archive = end_archive,
                                      .flush = flush,
                                      .finish = finish,
                                      .close = close_stack};
