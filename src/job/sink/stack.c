#include "job/sink/stack.h"

#include "codec/npy.h"
#include "core/clock.h"
#include "os/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { COPY_BLOCK = 1 << 20 };

static uint64_t entry_size(ip_shape shape) {
    return (uint64_t)ip_row_bytes(shape) * (uint64_t)ip_row_count(shape);
}

static uint64_t entry_offset(ip_shape shape, uint64_t index) {
    return IP_NPY_HEADER_SIZE + index * entry_size(shape);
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

bool ip_stack_open(ip_stack *stack, ip_setup *setup, const ip_journal *journal, ip_history *history, ip_error *error) {
    *stack = (ip_stack){.journal = journal, .earlier = -1, .file = -1};
    if (setup->options->resume && history->entries)
        open_earlier(stack, history);
    for (size_t i = 0; stack->earlier_size > IP_NPY_HEADER_SIZE && i < setup->inputs.count; i++) {
        ip_input *input = &setup->inputs.items[i];
        ip_record record;
        if (!input->record)
            continue;
        if (!ip_history_fetch(history, journal, input, &record, error))
            return false;
        uint64_t present = (stack->earlier_size - IP_NPY_HEADER_SIZE) / entry_size(record.outcome.shape);
        if (record.index < present && ip_input_is_unchanged(input, &record)) {
            input->action = IP_ACTION_RESUMED;
            stack->still_to_keep++;
        }
    }
    return true;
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
    char part[IP_STATE_NAME_SIZE], temporary[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    ip_state_name(journal, "tmp", temporary);
    stack->file = openat(journal->folder, temporary, O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (stack->file >= 0 && (stack->count == 0 || copy_earlier(stack, 0, 0, kept)) &&
        (!sync || fsync(stack->file) == 0) && renameat(journal->folder, temporary, journal->folder, part) == 0)
        return true;
    ip_set_system_error(error, IP_ERROR_OUTPUT, "write", journal->setup->output);
    unlinkat(journal->folder, temporary, 0);
    ip_close(&stack->file);
    return false;
}

static void describe_shape(ip_shape shape, char text[48]) {
    bool planar = shape.layout == IP_PLANAR;
    snprintf(text, 48, "(%d, %d, %d)", planar ? shape.channels : shape.height, planar ? shape.height : shape.width,
             planar ? shape.width : shape.channels);
}

static bool refuse_shape(const ip_stack *stack, ip_shape shape, ip_error *error) {
    char own[48], wanted[48];
    describe_shape(shape, own);
    describe_shape(stack->shape, wanted);
    return ip_fail(error, IP_ERROR_INPUT, "its shape %s differs from the stack's %s; %s", own, wanted,
                   shape.channels != stack->shape.channels ? "the stage rgb gives every image three channels"
                                                           : "resize:fill=WxH or crop gives every image one size");
}

bool ip_stack_add(ip_stack *stack, ip_record *record, const uint8_t *samples, ip_error *error) {
    ip_shape shape = record->outcome.shape;
    if (stack->count == 0)
        stack->shape = shape;
    bool fits = ip_same_shape(shape, stack->shape);
    bool stays = !samples && stack->file < 0 && record->index == stack->count;
    if (fits && !stays && stack->file < 0 && !start_writing(stack, error))
        return false;
    stack->still_to_keep -= !samples;
    if (!fits)
        return refuse_shape(stack, shape, error);
    if (stays) {
        stack->count++;
        return true;
    }
    uint64_t offset = entry_offset(shape, stack->count);
    if (samples ? !ip_write_at(stack->file, (ip_bytes){samples, entry_size(shape)}, offset)
                : !copy_earlier(stack, entry_offset(shape, record->index), offset, entry_size(shape)))
        return ip_fail_writing(error, stack->journal->setup->output);
    record->type = IP_RECORD_STACKED;
    record->index = stack->count++;
    ip_journal_add(&stack->lines, record);
    return (stack->lines.length < IP_BATCH_BYTES && ip_now() - stack->flushed_at < IP_BATCH_SECONDS) ||
           ip_stack_flush(stack, error);
}

bool ip_stack_flush(ip_stack *stack, ip_error *error) {
    if (stack->lines.length > 0 && stack->journal->setup->options->sync && fdatasync(stack->file) != 0) {
        ip_text_clear(&stack->lines);
        return ip_fail_writing(error, stack->journal->setup->output);
    }
    stack->flushed_at = ip_now();
    return ip_journal_write(stack->journal, &stack->lines, false, error);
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

bool ip_stack_finish(ip_stack *stack, ip_error *error) {
    const ip_journal *journal = stack->journal;
    const ip_setup *setup = journal->setup;
    bool unchanged = stack->file < 0 && stack->earlier_is_finished &&
                     stack->earlier_size == entry_offset(stack->shape, stack->count);
    if (unchanged || stack->count == 0)
        return true;
    if ((stack->file < 0 && !start_writing(stack, error)) || !ip_stack_flush(stack, error))
        return false;
    struct stat status;
    if (!complete_file(stack, &status))
        return ip_fail_writing(error, setup->output);
    ip_record end = ip_journal_record(journal, IP_RECORD_END);
    end.output_size = (uint64_t)status.st_size;
    end.output_modified = ip_modified_at(&status);
    char part[IP_STATE_NAME_SIZE];
    ip_state_name(journal, "part", part);
    return ip_journal_append(journal, &end, setup->options->sync, error) &&
           ((renameat(journal->folder, part, journal->root, setup->name) == 0 &&
             (!setup->options->sync || ip_sync_folder(journal->root))) ||
            ip_fail_writing(error, setup->output));
}

void ip_stack_close(ip_stack *stack) {
    if (!stack->journal)
        return;
    ip_close(&stack->file);
    ip_close(&stack->earlier);
    ip_text_free(&stack->lines);
    stack->journal = NULL;
}
