#include "job/sink/store/bundle.h"

#include "job/sink/store/staging.h"
#include "job/sink/store/writer.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool fail_writing(const ip_bundle *bundle, ip_error *error) {
    ip_explain_unwritten(bundle->journal->setup, bundle->name, error);
    error->kind = IP_ERROR_OUTPUT;
    return false;
}

bool ip_bundle_open(ip_bundle *bundle, const ip_journal *journal, ip_tally *tally, const char *name,
                    ip_archive_kind kind, ip_error *error) {
    *bundle = (ip_bundle){journal, tally, .kind = kind, .file = -1};
    snprintf(bundle->name, sizeof bundle->name, "%s", name);
    const ip_libarchive *library = ip_load_libarchive(error);
    if (!library)
        error->kind = IP_ERROR_OUTPUT;
    if (!library || !ip_roll_open(&bundle->roll, journal, name, error))
        return false;
    snprintf(bundle->staged, sizeof bundle->staged, "%s/%s", journal->path, ip_roll_path_of(name, "part").text);
    if (!ip_remove_staged(bundle->staged))
        return fail_writing(bundle, error);
    if (!kind)
        return mkdir(bundle->staged, 0777) == 0 || fail_writing(bundle, error);
    bundle->file = open(bundle->staged, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (bundle->file >= 0 && ip_archive_start(&bundle->writer, library, bundle->file, kind)) ||
           fail_writing(bundle, error);
}

static bool write_bytes(ip_bundle *bundle, ip_bytes bytes) {
    return bundle->kind ? ip_archive_write(&bundle->writer, bytes) : ip_write_parts(bundle->file, &bytes, 1);
}

static bool write_item(ip_bundle *bundle, const ip_part *part, const ip_item *item, ip_error *error) {
    if (item->descriptor < 0)
        return item->size == 0 || write_bytes(bundle, (ip_bytes){item->memory, item->size}) ||
               fail_writing(bundle, error);
    uint8_t block[64 << 10];
    for (size_t done = 0; done < item->size; done += sizeof block) {
        ip_bytes bytes = {block, ip_min_size(item->size - done, sizeof block)};
        if (!ip_check_cancelled(bundle->tally->options, error))
            return false;
        if (!ip_read_at(item->descriptor, block, bytes.size, item->offset + done))
            return ip_fail_system(error, IP_ERROR_OUTPUT, "read", part->input->path);
        if (!write_bytes(bundle, bytes))
            return fail_writing(bundle, error);
    }
    return true;
}

static bool pack_part(ip_bundle *bundle, const ip_part *part, const ip_item *item, const char *name, ip_error *error) {
    ip_content content = part->role == IP_ROLE_FOLDER  ? IP_CONTENT_FOLDER
                         : part->role == IP_ROLE_IMAGE ? IP_CONTENT_COMPRESSED
                                                       : IP_CONTENT_PLAIN;
    const uint64_t *modified = ip_passes_on_date(bundle->tally->options, part->input) ? &part->input->modified : NULL;
    return ip_archive_add(&bundle->writer, name, item->size, content, modified) ? write_item(bundle, part, item, error)
                                                                                : fail_writing(bundle, error);
}

// IP_ERROR_INPUT for a name that no file can have.
static bool unpack_part(ip_bundle *bundle, const ip_part *part, const ip_item *item, const char *name,
                        ip_error *error) {
    bundle->file = ip_stage_file(bundle->staged, name);
    if (bundle->file < 0 && (errno == EEXIST || errno == ENOTDIR || errno == EISDIR))
        return ip_fail(error, IP_ERROR_INPUT, "an earlier member has its name, or that of one of its folders");
    if (bundle->file < 0)
        return ip_explain_unwritten(bundle->journal->setup, name, error);
    bool written = write_item(bundle, part, item, error) &&
                   (ip_pass_on_date(bundle->tally->options, part->input, bundle->file) || fail_writing(bundle, error));
    int file = bundle->file;
    bundle->file = -1;
    return (close(file) == 0 || !written || fail_writing(bundle, error)) && written;
}

// One of the files that a part's outputs and their pages come to. Zeroed, it stands before the first.
typedef struct part_file {
    int output;
    ip_output_file of_output;
    ip_item bytes;
    char name[PATH_MAX];
} part_file;

static bool next_file(const ip_setup *setup, const ip_part *part, part_file *file) {
    for (; file->output < ip_part_output_count(part); file->output++, file->of_output = (ip_output_file){0}) {
        if (!ip_part_bytes(part, file->output, &file->bytes) ||
            !ip_next_output_file(ip_part_record(part, file->output), &file->of_output))
            continue;
        ip_output_name(setup, part->input, file->output, file->name);
        const ip_record *page = file->of_output.page;
        if (page) {
            ip_name_page(setup, file->name, page->page);
            file->bytes = ip_item_slice(file->bytes, file->of_output.offset, page->output_size);
        }
        return true;
    }
    return false;
}

// Of a part's first so many files.
static void remove_unpacked(const ip_bundle *bundle, const ip_part *part, size_t count) {
    for (part_file file = {0};
         part->role <= IP_ROLE_OTHER && count-- > 0 && next_file(bundle->journal->setup, part, &file);) {
        char path[sizeof bundle->staged + PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", bundle->staged, file.name);
        unlink(path);
    }
}

// What its sample has `written` before this file is taken back.
static bool reject_unpacked(ip_bundle *bundle, ip_sample_group *sample, ip_part *culprit, size_t written,
                            ip_error *error) {
    for (const ip_part *part = sample->parts; part <= culprit; part++)
        remove_unpacked(bundle, part, part < culprit ? SIZE_MAX : written);
    if (!culprit->row) {
        if (!(culprit->row = ip_arena_take(&sample->arena, sizeof *culprit->row)))
            return ip_fail_memory(error);
        *culprit->row = ip_journal_record(bundle->journal, IP_RECORD_FAILED);
        bundle->tally->total++;
    }
    return ip_sample_reject(sample, culprit, IP_RECORD_FAILED, error->message, error);
}

bool ip_bundle_note(ip_bundle *bundle, const ip_record *row, uint64_t bytes, ip_error *error) {
    ip_fate fate = ip_fate_of(row->type);
    bundle->counts[fate]++;
    bundle->bytes += fate == IP_DONE ? bytes : 0;
    ip_tally_count(bundle->tally, fate, bytes);
    return ip_roll_add(&bundle->roll, row, error);
}

static bool mark_packed(const ip_bundle *bundle, const ip_part *part, int output, ip_arena *arena) {
    ip_record *record = ip_part_record(part, output);
    if (ip_record_has_cause(record))
        return true;
    char name[PATH_MAX], *path;
    ip_output_name(bundle->journal->setup, part->input, output, name);
    if (!(path = ip_arena_take(arena, strlen(bundle->name) + strlen(name) + sizeof "/")))
        return false;
    stpcpy(stpcpy(stpcpy(path, bundle->name), "/"), ip_without_dot_folder(name));
    record->type = IP_RECORD_PACKED;
    record->output = path;
    return true;
}

static bool note_part(ip_bundle *bundle, ip_sample_group *sample, const ip_part *part, ip_error *error) {
    ip_record *row = part->row;
    for (int output = 0; output < ip_part_output_count(part); output++)
        if (!mark_packed(bundle, part, output, &sample->arena))
            return ip_fail_memory(error);
    row->type = ip_part_is_good(part) ? IP_RECORD_PACKED : row->type;
    row->name = part->input->path;
    row->origin_length = strlen(sample->origin->path);
    return ip_bundle_note(bundle, row, part->bytes.size, error);
}

static bool add_part(ip_bundle *bundle, ip_sample_group *sample, ip_part *part, ip_error *error) {
    size_t written = 0;
    for (part_file file = {0}; next_file(bundle->journal->setup, part, &file); written++)
        if (!(bundle->kind ? pack_part : unpack_part)(bundle, part, &file.bytes, file.name, error))
            return error->kind == IP_ERROR_INPUT && reject_unpacked(bundle, sample, part, written, error);
    return true;
}

bool ip_bundle_add(ip_bundle *bundle, ip_sample_group *sample, bool whole, ip_error *error) {
    ip_part *end = sample->parts + sample->count;
    bool any = false;
    for (ip_part *part = sample->parts; part < end; part++) {
        if (part->role > IP_ROLE_OTHER ? !whole || !ip_part_is_good(part) : sample->left_out)
            continue;
        any = true;
        if (!add_part(bundle, sample, part, error))
            return false;
    }
    bundle->samples += any;
    for (const ip_part *part = sample->parts; part < end; part++)
        if (part->row && !note_part(bundle, sample, part, error))
            return false;
    return true;
}

static bool complete(ip_bundle *bundle, const ip_input *origin) {
    bool sync = bundle->journal->setup->options->sync;
    if (!bundle->kind)
        return !sync || syncfs(bundle->roll.file) == 0;
    if (!ip_archive_finish(&bundle->writer) || !ip_pass_on_date(bundle->tally->options, origin, bundle->file) ||
        (sync && fsync(bundle->file) != 0))
        return false;
    int file = bundle->file;
    bundle->file = -1;
    return close(file) == 0;
}

// The tally keeps what it has.
static bool commit_rows(ip_bundle *bundle, ip_error *error) {
    memset(bundle->counts, 0, sizeof bundle->counts);
    bundle->bytes = 0;
    return ip_roll_commit(&bundle->roll, error);
}

// After a kill between its name and its record, the next run makes the same bytes again, and adopts it.
bool ip_bundle_finish(ip_bundle *bundle, const ip_input *origin, bool replaces, ip_record *record, ip_error *error) {
    const ip_journal *journal = bundle->journal;
    struct stat status;
    if (!complete(bundle, origin))
        return fail_writing(bundle, error);
    if (!ip_publish_staged(journal, bundle->staged, bundle->name, replaces) ||
        fstatat(journal->root, bundle->name, &status, 0) != 0) {
        bool in_the_way = errno == ENOTDIR || errno == EISDIR;
        ip_explain_unwritten(journal->setup, bundle->name, error);
        error->kind = in_the_way ? IP_ERROR_INPUT : error->kind;
        return false;
    }
    // What joined a folder, or was there already, leaves a remnant. Once it has a record, no run would come back for
    // it.
    ip_remove_staged(bundle->staged);
    if (!commit_rows(bundle, error))
        return false;
    record->output_size = (uint64_t)status.st_size;
    record->output_modified = ip_modified_at(&status);
    record->roll_size = bundle->roll.size;
    return ip_journal_append(journal, record, journal->setup->options->sync, error);
}

static void take_counts_back(ip_bundle *bundle, bool from_total) {
    for (int fate = 0; fate < IP_FATES; fate++) {
        bundle->tally->counts[fate] -= bundle->counts[fate];
        bundle->tally->total -= from_total ? bundle->counts[fate] : 0;
    }
    bundle->tally->bytes_written -= bundle->bytes;
}

bool ip_bundle_give_up(ip_bundle *bundle, const ip_record *failure, ip_error *error) {
    if (!failure)
        return commit_rows(bundle, error);
    take_counts_back(bundle, true);
    return ip_roll_clear(&bundle->roll, error) && ip_bundle_note(bundle, failure, 0, error) &&
           commit_rows(bundle, error);
}

void ip_bundle_close(ip_bundle *bundle) {
    if (!bundle->journal)
        return;
    take_counts_back(bundle, false);
    ip_archive_writer_free(&bundle->writer);
    ip_close(&bundle->file);
    if (*bundle->staged)
        ip_remove_staged(bundle->staged);
    ip_roll_close(&bundle->roll);
    bundle->journal = NULL;
}
