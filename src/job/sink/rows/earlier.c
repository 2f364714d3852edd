#include "job/sink/rows/earlier.h"

#include "job/journal/roll.h"
#include "job/sink/rows/outputs.h"

typedef struct retelling {
    ip_rows *rows;
    const ip_input *origin;
    bool resumed;
} retelling;

static const char *joined(ip_text *text, const char *start, const char *end) {
    ip_text_clear(text);
    ip_text_add(text, start);
    ip_text_add(text, end);
    return text->data;
}

static void count_resumed(ip_rows *rows, const ip_record *row) {
    rows->tally->total++;
    ip_tally_count(rows->tally, row->type == IP_RECORD_FAILED ? IP_FAILED : IP_RESUMED, 0);
}

static bool retell(void *user, ip_record *row, ip_error *error) {
    const retelling *roll = user;
    ip_rows *rows = roll->rows;
    ip_job_file file = {.input = row->name, .resumed = roll->resumed};
    if (roll->origin)
        file.input = joined(&rows->input_path, roll->origin->path, row->name + strnlen(row->name, row->origin_length));
    if (row->output)
        file.output = joined(&rows->output_path, rows->store->setup->output, row->output);
    if (rows->input_path.failed || rows->output_path.failed)
        return ip_fail_memory(error);
    if (roll->resumed)
        count_resumed(rows, row);
    return (!roll->resumed || ip_check_cancelled(rows->tally->options, error)) &&
           ip_rows_announce(rows, row, file, NULL, error);
}

bool ip_rows_take_roll(ip_rows *rows, const char *output, const ip_input *origin, bool resumed, ip_error *error) {
    return ip_roll_read(&rows->store->journal, output, retell, &(retelling){rows, origin, resumed}, error);
}

// Its entries may move, so the archive gets a new roll.
static bool append_again(void *user, ip_record *row, ip_error *error) {
    const retelling *roll = user;
    ip_rows *rows = roll->rows;
    ip_input member = {row->name, row->name, .type = IP_INPUT_MEMBER, .action = IP_ACTION_RESUMED};
    row->settings_id = rows->store->journal.settings_id;
    count_resumed(rows, row);
    return ip_check_cancelled(rows->tally->options, error) && ip_rows_take(rows, &member, row, NULL, NULL, error) &&
           ip_rows_note_member(rows, roll->origin, &member, row, error);
}

static bool recall_row(ip_rows *rows, const ip_input *input, ip_record *row, ip_error *error) {
    ip_store *store = rows->store;
    if (!ip_lists_outputs(store->setup->options))
        return ip_history_fetch(&store->history, input, 0, row, error);
    ip_arena_reset(&rows->recalled);
    ip_record *outputs = ip_arena_take(&rows->recalled, ip_output_place(store->setup, 1, 0) * sizeof *outputs);
    return (outputs || ip_fail_memory(error)) && ip_gather_outputs(&store->history, store->setup, input, outputs,
                                                                   ~(ip_output_set)0, &rows->recalled, row, error);
}

static bool take_earlier(ip_rows *rows, ip_input *input, ip_error *error) {
    ip_store *store = rows->store;
    char name[IP_ROLL_NAME_SIZE];
    if (input->archive && !store->kind->append)
        return ip_rows_take_roll(rows, ip_roll_name(store->setup, input, name), input,
                                 input->action == IP_ACTION_RESUMED, error);
    ip_record record;
    if (!ip_check_cancelled(store->setup->options, error) || !recall_row(rows, input, &record, error))
        return false;
    if (input->archive) {
        input->modified = record.input_modified;
        return ip_roll_read(&store->journal, ip_roll_name(store->setup, input, name), append_again,
                            &(retelling){rows, input}, error) &&
               store->kind->end_archive(store, &(ip_piece){input, .archive_size = record.input_size}, NULL, error);
    }
    record.settings_id = store->journal.settings_id;
    return ip_rows_take(rows, input, &record, NULL, NULL, error);
}

bool ip_rows_catch_up(ip_rows *rows, size_t end, ip_error *error) {
    while (rows->next_input < end) {
        ip_input *input = &rows->store->setup->inputs.items[rows->next_input++];
        if ((input->action == IP_ACTION_RESUMED || input->action == IP_ACTION_FINISHED) &&
            !take_earlier(rows, input, error))
            return false;
    }
    return true;
}
