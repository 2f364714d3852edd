#include "job/journal/history.h"

#include <fcntl.h>

bool ip_input_is_unchanged(const ip_input *input, const ip_record *record) {
    struct stat status;
    return stat(input->path, &status) == 0 && (uint64_t)status.st_size == record->input_size &&
           ip_modified_at(&status) == record->input_modified;
}

// The output as it is on disk. Its digest is computed at most once, and only when needed.
typedef struct found_output {
    char name[PATH_MAX];
    struct stat status;
    bool digested;
    uint64_t digest;
} found_output;

static bool has_content(const ip_journal *journal, found_output *output, uint64_t size, uint64_t digest) {
    if ((uint64_t)output->status.st_size != size)
        return false;
    output->digested = output->digested || ip_digest_file(journal->root, output->name, &output->digest);
    return output->digested && output->digest == digest;
}

// A record that was written ahead does not say whether the output got its name. The inode and the date spare reading
// the file, unless it was copied since.
static bool is_recorded_output(const ip_journal *journal, found_output *output, const ip_record *record) {
    if ((uint64_t)output->status.st_size != record->output_size)
        return false;
    return record->type == IP_RECORD_WROTE ||
           (output->status.st_ino == record->output_inode &&
            ip_modified_at(&output->status) == record->output_modified) ||
           has_content(journal, output, record->output_size, record->output_digest);
}

// For an input that has a record, and an output that exists.
static ip_action recorded_action(const ip_setup *setup, const ip_journal *journal, const ip_input *input,
                                 const ip_record *record) {
    found_output output = {0};
    ip_output_name(setup, input, output.name);
    bool exists = fstatat(journal->root, output.name, &output.status, 0) == 0;
    bool recorded = exists && is_recorded_output(journal, &output, record);
    if (input->action == IP_ACTION_REPLACE_INPUT) {
        if (recorded)
            return IP_ACTION_RESUMED;
        return exists && has_content(journal, &output, record->input_size, record->input_digest)
                   ? IP_ACTION_REPLACE_INPUT
                   : IP_ACTION_IN_DOUBT;
    }
    // An output that replaced its own input is the only copy of it, and no result of the input in hand.
    if (recorded && record->type != IP_RECORD_IN_PLACE && ip_input_is_unchanged(input, record))
        return IP_ACTION_RESUMED;
    // So may be the output of an input that has changed, such as another card's IMG_0001.JPG.
    return setup->options->overwrite ? IP_ACTION_REPLACE : IP_ACTION_ADOPT;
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
    if (input->action == IP_ACTION_CREATE)
        return true;
    if (options->resume && input->record) {
        ip_record record;
        if (!ip_history_fetch(history, journal, input, &record, error))
            return false;
        input->action = (uint8_t)recorded_action(setup, journal, input, &record);
        if (input->action != IP_ACTION_REPLACE_INPUT)
            return true;
    }
    if (options->overwrite)
        return true;
    if (input->action == IP_ACTION_REPLACE_INPUT || !options->resume || !history->unfinished)
        return refuse_to_replace(setup, input, error);
    input->action = IP_ACTION_ADOPT;
    return true;
}

bool ip_choose_actions(ip_setup *setup, const ip_journal *journal, ip_history *history, ip_error *error) {
    for (size_t i = 0; i < setup->inputs.count; i++)
        if (!ip_check_cancelled(setup->options, error) ||
            !choose_action(setup, journal, history, &setup->inputs.items[i], error))
            return false;
    return true;
}
