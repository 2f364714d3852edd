#include "job/journal/resume.h"

#include "job/journal/in_place.h"
#include "job/journal/roll.h"

#include <fcntl.h>

// A record that was written ahead does not say whether the output got its name. The date spares reading the file,
// unless it was copied since. The size alone will do while no other job can have written there.
bool ip_is_recorded_output(const ip_journal *journal, const ip_history *history, const char *name,
                           const ip_record *record) {
    struct stat status;
    uint64_t digest;
    if (fstatat(journal->root, name, &status, 0) != 0 || (uint64_t)status.st_size != record->output_size)
        return false;
    bool same_date = ip_modified_at(&status) == record->output_modified;
    if (record->type == IP_RECORD_ARCHIVE && !ip_roll_is_whole(journal, name, record))
        return false;
    if (record->type == IP_RECORD_WROTE || record->type == IP_RECORD_ARCHIVE)
        return same_date || record->time >= history->last_other_job;
    return (same_date && status.st_ino == record->output_inode) ||
           (ip_digest_file(journal->root, name, &digest) && digest == record->output_digest);
}

// For an input that has a record, and an output that exists.
static ip_action recorded_action(const ip_journal *journal, const ip_history *history, const ip_input *input,
                                 const ip_record *record) {
    char name[PATH_MAX];
    ip_output_name(journal->setup, input, name);
    // An output that replaced its own input is the only copy of it, and no result of the input in hand.
    if (record->type != IP_RECORD_IN_PLACE && ip_is_recorded_output(journal, history, name, record) &&
        ip_input_is_unchanged(input, record))
        return IP_ACTION_RESUMED;
    // So may be the output of an input that has changed, such as another card's IMG_0001.JPG.
    return journal->setup->options->overwrite ? IP_ACTION_REPLACE : IP_ACTION_ADOPT;
}

static bool refuse_to_replace(const ip_setup *setup, const ip_input *input, ip_error *error) {
    ip_text path = {0};
    ip_output_path(setup, input, &path);
    ip_shown_name output = ip_shown(ip_text_string(&path));
    ip_text_free(&path);
    if (input->action == IP_ACTION_REPLACE_INPUT)
        return ip_fail(error, IP_ERROR_USAGE, "the output %s is the input %s; --overwrite replaces the original",
                       output.text, ip_shown(input->path).text);
    return ip_fail(error, IP_ERROR_USAGE, "%s exists already; --overwrite replaces it%s", output.text,
                   setup->options->resume ? "" : ", and --resume continues an earlier job");
}

static bool choose_action(const ip_setup *setup, const ip_journal *journal, ip_history *history, ip_input *input,
                          ip_error *error) {
    const ip_job_options *options = setup->options;
    if (input->action != IP_ACTION_REPLACE && input->action != IP_ACTION_REPLACE_INPUT)
        return true;
    if (options->resume && input->record && input->action == IP_ACTION_REPLACE) {
        ip_record record;
        if (!ip_history_fetch(history, input, &record, error))
            return false;
        input->action = (uint8_t)recorded_action(journal, history, input, &record);
        return true;
    }
    if (options->overwrite)
        return true;
    if (input->action == IP_ACTION_REPLACE_INPUT || !options->resume || !(history->unfinished || input->overwritten))
        return refuse_to_replace(setup, input, error);
    input->action = IP_ACTION_ADOPT;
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
