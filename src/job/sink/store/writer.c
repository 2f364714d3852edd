#include "job/sink/store/writer.h"

#include "job/journal/history.h"
#include "os/digest.h"
#include "os/output.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

typedef struct request {
    ip_writer *writer;
    const char *name; // in the writer's folder
    ip_payload bytes;
    ip_record *record;
    const ip_input *input;
    bool replaces, durable;
    ip_error *error; // most steps leave only errno
} request;

typedef enum attempt { WRITTEN, FAILED, UNSUPPORTED } attempt;

void ip_writer_start(ip_writer *writer, const ip_journal *journal, int number) {
    *writer = (ip_writer){.journal = journal, .folder = -1};
    char kind[48];
    snprintf(kind, sizeof kind, "%x-%" PRIx32 "-%d.tmp", (unsigned)getpid(), (uint32_t)journal->time, number);
    ip_state_name(journal, kind, writer->temporary);
}

static bool enter_folder(ip_writer *writer, const char *name) {
    const ip_journal *journal = writer->journal;
    char parent[PATH_MAX];
    if (!ip_parent_of(name, parent))
        return false;
    if (writer->folder >= 0 && strcmp(parent, writer->folder_name) == 0)
        return true;
    ip_close(&writer->folder);
    memcpy(writer->folder_name, parent, strlen(parent) + 1);
    if (writer->way == IP_RENAME_BESIDE)
        writer->way = IP_RENAME_FROM_STATE;
    writer->folder = ip_open_folder(journal->root, parent, true);
    if (writer->folder >= 0 && journal->setup->options->sync && !ip_sync_with_parents(writer->folder))
        ip_close(&writer->folder);
    return writer->folder >= 0;
}

// Everything that comes before the name: the bytes, and the record where a later run could be misled without it.
static bool fill(const request *output, int file) {
    if (output->replaces)
        ip_inherit_permissions(file, output->writer->folder, output->name);
    if (!ip_payload_write(&output->bytes, file) ||
        !ip_pass_on_date(output->writer->journal->setup->options, output->input, file) ||
        (output->durable && fsync(file) != 0))
        return false;
    struct stat status;
    if (fstat(file, &status) != 0)
        return false;
    output->record->output_inode = status.st_ino;
    output->record->output_modified = ip_modified_at(&status);
    return output->record->type == IP_RECORD_WROTE ||
           ip_journal_append(output->writer->journal, output->record, output->durable, output->error);
}

static bool link_unnamed(const request *output, int file) {
    ip_writer *writer = output->writer;
    if (writer->way == IP_LINK_DESCRIPTOR) {
        if (linkat(file, "", writer->folder, output->name, AT_EMPTY_PATH) == 0)
            return true;
        if (errno != ENOENT && errno != EINVAL && errno != EPERM)
            return false;
        writer->way = IP_LINK_PROC;
    }
    return ip_link_unnamed(file, writer->folder, output->name);
}

// The folder's lock is taken once, and a kill leaves nothing behind.
static attempt write_unnamed(const request *output) {
    int file = ip_open_unnamed(output->writer->folder);
    if (file < 0)
        return ip_means_unsupported(errno) ? UNSUPPORTED : FAILED;
    attempt result = !fill(output, file)           ? FAILED
                     : link_unnamed(output, file)  ? WRITTEN
                     : ip_means_unsupported(errno) ? UNSUPPORTED
                                                   : FAILED;
    if (result != WRITTEN) {
        ip_close(&file);
        return result;
    }
    if (close(file) == 0)
        return WRITTEN;
    int cause = errno;
    unlinkat(output->writer->folder, output->name, 0);
    errno = cause;
    return FAILED;
}

static bool give_name(const request *output, int folder, const char *temporary) {
    int target = output->writer->folder;
    if (!output->replaces) {
        if (renameat2(folder, temporary, target, output->name, RENAME_NOREPLACE) == 0)
            return true;
        if (errno != EINVAL && errno != ENOSYS)
            return false;
        if (faccessat(target, output->name, F_OK, 0) == 0) {
            errno = EEXIST;
            return false;
        }
    }
    return renameat(folder, temporary, target, output->name) == 0;
}

static attempt write_and_rename(const request *output, int folder, const char *temporary) {
    int file = openat(folder, temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (file < 0)
        return FAILED;
    bool filled = fill(output, file);
    if (!filled)
        ip_close(&file);
    if (filled && close(file) == 0 && give_name(output, folder, temporary))
        return WRITTEN;
    int cause = errno;
    unlinkat(folder, temporary, 0);
    errno = cause;
    return cause == EXDEV ? UNSUPPORTED : FAILED;
}

typedef struct beside_name {
    char text[32];
} beside_name;

// A temporary file in the output's own folder is named after the output, so that the resumed job finds it.
static beside_name name_beside(const request *output) {
    beside_name name;
    snprintf(name.text, sizeof name.text, ".imgpipe-%016" PRIx64, ip_hash_name(output->name));
    return name;
}

// Looking does not take the folder's lock, as removing would.
static void remove_leftover(const request *output) {
    beside_name name = name_beside(output);
    if (faccessat(output->writer->folder, name.text, F_OK, 0) == 0)
        unlinkat(output->writer->folder, name.text, 0);
}

static bool publish(const request *output) {
    ip_writer *writer = output->writer;
    attempt result = UNSUPPORTED;
    if (writer->way <= IP_LINK_PROC && !output->replaces && (result = write_unnamed(output)) == UNSUPPORTED)
        writer->way = IP_RENAME_FROM_STATE;
    if (result == UNSUPPORTED && writer->way != IP_RENAME_BESIDE &&
        (result = write_and_rename(output, writer->journal->folder, writer->temporary)) == UNSUPPORTED)
        writer->way = IP_RENAME_BESIDE;
    if (result == UNSUPPORTED)
        result = write_and_rename(output, writer->folder, name_beside(output).text);
    return result == WRITTEN && (!writer->journal->setup->options->sync || ip_sync_folder(writer->folder));
}

static bool match_block(void *user, ip_bytes bytes) {
    ip_item *existing = user;
    for (size_t at = 0; at < bytes.size && existing->offset < existing->size;) {
        uint8_t block[32 << 10];
        size_t size = ip_min_size(ip_min_size(sizeof block, bytes.size - at), existing->size - existing->offset);
        if (!ip_read_at(existing->descriptor, block, size, existing->offset) ||
            memcmp(block, bytes.data + at, size) != 0)
            return false;
        at += size;
        existing->offset += size;
    }
    return true;
}

// How many of the output's bytes the existing file holds; -1 when it holds anything else.
static int64_t matching_bytes(const request *output) {
    int file = openat(output->writer->folder, output->name, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool same = file >= 0 && fstat(file, &status) == 0 && S_ISREG(status.st_mode) &&
                (uint64_t)status.st_size <= ip_payload_size(&output->bytes) &&
                ip_payload_visit(&output->bytes, match_block, &(ip_item){file, .size = (size_t)status.st_size});
    ip_close(&file);
    return same ? status.st_size : -1;
}

// A file that an interrupted run wrote has the same bytes or, after a power cut, the start of them.
static bool adopt(request *output) {
    int64_t matching = matching_bytes(output);
    if (matching == (int64_t)output->record->output_size) {
        output->record->type = IP_RECORD_WROTE;
        return true;
    }
    errno = EEXIST;
    output->replaces = true;
    return matching >= 0 && publish(output);
}

// File systems from Windows forbid some characters, and their drivers say so in many ways.
static bool is_the_names_fault(int cause, const char *name) {
    bool odd = strstr(name, "./") || strstr(name, " /");
    for (const char *at = name; *at; at++)
        odd = odd || (uint8_t)*at < ' ' || (uint8_t)*at >= 0x80 || strchr("\"*:<>?\\|", *at);
    return cause == ENAMETOOLONG || cause == EILSEQ || cause == EINVAL || (odd && (cause == ENOENT || cause == EPERM));
}

bool ip_explain_unwritten(const ip_setup *setup, const char *name, ip_error *error) {
    int cause = errno;
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s%s", setup->output, setup->target == IP_TARGET_FOLDER ? name : "");
    errno = cause;
    if (cause == EEXIST)
        return ip_fail(error, IP_ERROR_INPUT, "%s exists with other contents; --overwrite replaces it",
                       ip_shown(path).text);
    if (cause == ENOENT && is_the_names_fault(cause, name))
        return ip_fail(error, IP_ERROR_INPUT,
                       "cannot write %s: %s; the file system may forbid a character of this name", ip_shown(path).text,
                       strerror(cause));
    return ip_fail_system(error, is_the_names_fault(cause, name) ? IP_ERROR_INPUT : IP_ERROR_OUTPUT, "write", path);
}

static bool write_output(request *output) {
    const ip_input *input = output->input;
    if (output->writer->journal->setup->options->resume)
        remove_leftover(output);
    if (input->action == IP_ACTION_ADOPT && ip_name_is_taken(output->writer->folder, output->name))
        return adopt(output);
    if (input->action == IP_ACTION_REPLACE_INPUT &&
        !(ip_digest_file(AT_FDCWD, input->path, &output->record->input_digest) &&
          ip_input_is_unchanged(input, output->record)))
        return ip_fail(output->error, IP_ERROR_INPUT, "it changed while it was processed, and is left as it is");
    if (publish(output))
        return true;
    // The name was taken after the survey.
    if (errno != EEXIST || output->replaces || !output->writer->journal->setup->options->overwrite)
        return false;
    output->replaces = true;
    return publish(output);
}

// A file without a record of its own, in the writer's folder. One with the same bytes may be there already.
static bool write_unrecorded(request output) {
    const ip_job_options *options = output.writer->journal->setup->options;
    ip_record record = {.type = IP_RECORD_WROTE, .output_size = ip_payload_size(&output.bytes)};
    output.record = &record;
    output.durable = options->sync;
    if (options->resume)
        remove_leftover(&output);
    if (publish(&output) || (errno == EEXIST && adopt(&output)))
        return true;
    output.replaces = true;
    return errno == EEXIST && options->overwrite && publish(&output);
}

static bool may_write_page(request page) {
    const ip_job_options *options = page.writer->journal->setup->options;
    bool may = options->overwrite || !ip_name_is_taken(page.writer->folder, page.name) ||
               (options->resume && matching_bytes(&page) >= 0);
    errno = EEXIST;
    return may;
}

// `name` holds the whole's, and ends up as that of the page at which this stopped.
static bool for_each_page(const request *whole, char *name, bool (*step)(request page)) {
    for (ip_output_file file = {0}; ip_next_output_file(whole->record, &file);) {
        ip_name_page(whole->writer->journal->setup, name, file.page->page);
        if (!step((request){whole->writer, whole->name,
                            ip_payload_slice(&whole->bytes, file.offset, file.page->output_size), .input = whole->input,
                            .error = whole->error}))
            return false;
    }
    return true;
}

// No page is written unless all may be.
static bool write_pages(const request *whole, char *name) {
    return for_each_page(whole, name, may_write_page) &&
           (whole->record->type == IP_RECORD_WROTE ||
            ip_journal_append(whole->writer->journal, whole->record, whole->durable, whole->error)) &&
           for_each_page(whole, name, write_unrecorded);
}

bool ip_writer_write(ip_writer *writer, const ip_input *input, int number, const ip_payload *file, ip_record *record,
                     ip_error *error) {
    const ip_setup *setup = writer->journal->setup;
    char name[PATH_MAX];
    ip_output_name(setup, input, number, name);
    bool in_place = input->action == IP_ACTION_REPLACE_INPUT;
    request output = {.writer = writer,
                      .name = ip_base_name(name),
                      .bytes = *file,
                      .record = record,
                      .input = input,
                      .replaces = in_place || input->action == IP_ACTION_REPLACE,
                      .durable = in_place || setup->options->sync,
                      .error = error};
    record->type = in_place ? IP_RECORD_IN_PLACE : input->beside_output ? IP_RECORD_WRITING : IP_RECORD_WROTE;
    record->output_size = ip_payload_size(file);
    error->kind = IP_ERROR_NONE;
    if ((record->type != IP_RECORD_WROTE && !ip_payload_digest(file, &record->output_digest)) ||
        !enter_folder(writer, name) || !(record->numbered ? write_pages(&output, name) : write_output(&output)))
        return error->kind == IP_ERROR_NONE && ip_explain_unwritten(setup, name, error);
    if (record->type != IP_RECORD_WROTE)
        return true;
    ip_journal_add(&writer->lines.text, record);
    return !ip_lines_are_due(&writer->lines) || ip_writer_flush(writer, error);
}

bool ip_writer_copy(ip_writer *writer, const ip_sidecar *sidecar, ip_error *error) {
    ip_input original = {.modified = sidecar->modified};
    request output = {
        writer, ip_base_name(sidecar->name), {.memory.body = sidecar->bytes}, .input = &original, .error = error};
    return (enter_folder(writer, sidecar->name) && write_unrecorded(output)) ||
           ip_explain_unwritten(writer->journal->setup, sidecar->name, error);
}

bool ip_writer_flush(ip_writer *writer, ip_error *error) {
    return ip_journal_flush(writer->journal, &writer->lines, error);
}

void ip_writer_free(ip_writer *writer) {
    if (writer->journal)
        ip_close(&writer->folder);
    ip_text_free(&writer->lines.text);
}
