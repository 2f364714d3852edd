#include "job/journal/resume.h"

#include "job/journal/in_place.h"
#include "job/journal/roll.h"
#include "os/digest.h"
#include "os/spelling.h"

#include <fcntl.h>
#include <stdio.h>

static bool are_recorded_pages(const ip_journal *journal, const ip_history *history, const char *first,
                               const ip_record *record) {
    bool size_tells = record->type == IP_RECORD_WROTE && record->time >= history->last_other_job;
    for (ip_output_file file = {0}; ip_next_output_file(record, &file);) {
        char name[PATH_MAX];
        struct stat status;
        uint64_t digest;
        snprintf(name, sizeof name, "%s", first);
        ip_name_page(journal->setup, name, file.page->page);
        if (fstatat(journal->root, name, &status, 0) != 0 || (uint64_t)status.st_size != file.page->output_size ||
            !(size_tells || (ip_digest_file(journal->root, name, &digest) && digest == file.page->output_digest)))
            return false;
    }
    return true;
}

// A record that was written ahead does not say whether the output got its name. The date spares reading the file,
// unless it was copied since. The size alone will do while no other job can have written there.
bool ip_is_recorded_output(const ip_journal *journal, const ip_history *history, const char *name,
                           const ip_record *record) {
    struct stat status;
    uint64_t digest;
    if (record->numbered)
        return are_recorded_pages(journal, history, name, record);
    if (fstatat(journal->root, name, &status, 0) != 0 || (uint64_t)status.st_size != record->output_size)
        return false;
    bool same_date = ip_modified_at(&status) == record->output_modified;
    // With --keep-time, any job's output has that date.
    if (journal->setup->options->keep_time && record->type == IP_RECORD_WROTE)
        same_date = same_date && status.st_ino == record->output_inode;
    // An archive is made whole, so it must have the very variants and formats that are asked for.
    bool other_list = ip_lists_outputs(journal->setup->options) && record->settings_id != journal->settings_id;
    if (record->type == IP_RECORD_ARCHIVE && (other_list || !ip_roll_is_whole(journal, name, record)))
        return false;
    if (record->type == IP_RECORD_WROTE || record->type == IP_RECORD_ARCHIVE)
        return same_date || record->time >= history->last_other_job;
    return (same_date && status.st_ino == record->output_inode) ||
           (ip_digest_file(journal->root, name, &digest) && digest == record->output_digest);
}

static void omit_if_found(ip_setup *setup, const ip_index *inputs, const char *output) {
    char path[2 * PATH_MAX];
    uint64_t hash = ip_hash_folded(output);
    for (size_t probe = 0, number; ip_index_next(inputs, hash, &probe, &number);) {
        ip_input *found = &setup->inputs.items[number];
        snprintf(path, sizeof path, "%s%s", setup->folder, output);
        if (ip_same_folded(found->relative, output) && ip_is_same_file(path, found->path))
            found->action = IP_ACTION_OMIT;
    }
}

static bool omit_output(ip_setup *setup, ip_history *history, const ip_index *inputs, const ip_input *input, int output,
                        ip_error *error) {
    ip_record record = {0};
    if (ip_numbers_pages(setup, input, output) && !ip_history_fetch(history, input, output, &record, error))
        return false;
    char name[PATH_MAX];
    ip_output_name(setup, input, output, name);
    for (ip_output_file file = {0}; ip_next_output_file(&record, &file);) {
        if (file.page)
            ip_name_page(setup, name, file.page->page);
        if (strcmp(name, input->relative) != 0)
            omit_if_found(setup, inputs, name);
    }
    return true;
}

bool ip_omit_earlier_outputs(ip_setup *setup, ip_history *history, ip_error *error) {
    ip_inputs *inputs = &setup->inputs;
    ip_index by_name;
    if (!history->entries || setup->target != IP_TARGET_FOLDER)
        return true;
    if (!ip_index_create(&by_name, inputs->count, error))
        return false;
    for (size_t i = 0; i < inputs->count; i++)
        ip_index_add(&by_name, ip_hash_folded(inputs->items[i].relative), i);
    bool good = true;
    for (const ip_input *input = inputs->items; input < inputs->items + inputs->count; input++) {
        for (int output = 0; good && input->is_picture && output < ip_output_count(setup, input); output++) {
            const ip_history_entry *entry = ip_history_entry_of(history, input, output);
            good = !entry || entry->dropped || omit_output(setup, history, &by_name, input, output, error);
        }
    }
    ip_index_free(&by_name);
    return good;
}

static bool refuse_to_replace(const ip_setup *setup, const ip_input *input, int number, ip_error *error) {
    ip_text path = {0};
    ip_output_path(setup, input, number, &path);
    ip_shown_name output = ip_shown(ip_text_string(&path));
    ip_text_free(&path);
    if (input->action == IP_ACTION_REPLACE_INPUT)
        return ip_fail(error, IP_ERROR_USAGE, "the output %s is the input %s; --overwrite replaces the original",
                       output.text, ip_shown(input->path).text);
    return ip_fail(error, IP_ERROR_USAGE, "%s exists already; --overwrite replaces it%s", output.text,
                   setup->options->resume ? "" : ", and --resume continues an earlier job");
}

// Marks an output as kept if it is still what its record says. Any other that is there must be one that this job may
// have written, as may that of an input that has changed, such as another card's IMG_0001.JPG.
static bool judge_output(const ip_journal *journal, ip_history *history, ip_input *input, int output, ip_error *error) {
    const ip_job_options *options = journal->setup->options;
    char name[PATH_MAX];
    ip_output_name(journal->setup, input, output, name);
    if (options->resume && ip_history_entry_of(history, input, output)) {
        ip_record record;
        if (!ip_history_fetch(history, input, output, &record, error))
            return false;
        // An output that replaced its own input is the only copy of it, and no result of the input in hand.
        if (record.type != IP_RECORD_IN_PLACE && ip_is_recorded_output(journal, history, name, &record) &&
            ip_input_is_unchanged(input, &record))
            input->kept |= (ip_output_set)1 << output;
        return true;
    }
    return options->overwrite || (options->resume && (history->unfinished || input->overwritten)) ||
           !ip_name_is_taken(journal->root, name) || refuse_to_replace(journal->setup, input, output, error);
}

static bool choose_action(const ip_setup *setup, const ip_journal *journal, ip_history *history, ip_input *input,
                          ip_error *error) {
    const ip_job_options *options = setup->options;
    if (input->action == IP_ACTION_REPLACE_INPUT)
        return options->overwrite || refuse_to_replace(setup, input, 0, error);
    // The survey has looked for the first page alone, which may have been dropped.
    if (input->action == IP_ACTION_CREATE && input->record && options->resume && options->recipe.pages.first)
        input->action = IP_ACTION_REPLACE;
    if (input->action != IP_ACTION_REPLACE || (options->overwrite && !options->resume))
        return true;
    bool lacks_some = false;
    for (int output = 0; output < ip_output_count(setup, input); output++) {
        const ip_history_entry *entry = ip_history_entry_of(history, input, output);
        if (entry && entry->dropped)
            continue;
        if (!judge_output(journal, history, input, output, error))
            return false;
        lacks_some = lacks_some || !ip_is_kept(input, output);
    }
    input->action = !lacks_some ? IP_ACTION_RESUMED : options->overwrite ? IP_ACTION_REPLACE : IP_ACTION_ADOPT;
    return true;
}

bool ip_choose_actions(ip_setup *setup, ip_journal *journal, ip_history *history, ip_error *error) {
    if (!ip_history_recall_dropped(history, setup, error) ||
        (setup->in_place && !ip_settle_in_place(setup, journal, history, error)))
        return false;
    for (size_t i = 0; i < setup->inputs.count; i++)
        if (!ip_check_cancelled(setup->options, error) ||
            !choose_action(setup, journal, history, &setup->inputs.items[i], error))
            return false;
    return true;
}
