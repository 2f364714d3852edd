#include "job/sink/dedupe/prior.h"

#include "core/array.h"
#include "job/sink/dedupe/row_fields.h"
#include "job/source/archive/names.h"
#include "os/files.h"

#include <stdio.h>

typedef struct reading {
    ip_prior_hashes *prior;
    const ip_job_options *options;
    const ip_inputs *inputs;
    ip_index by_path; // the inputs
    bool *has_rows;   // by input
    ip_text path, value;
} reading;

static bool find_input(const reading *state, const char *path, size_t *number) {
    uint64_t hash = ip_hash_name(path);
    for (size_t probe = 0; ip_index_next(&state->by_path, hash, &probe, number);)
        if (strcmp(state->inputs->items[*number].path, path) == 0)
            return true;
    return false;
}

static bool find_origin(const reading *state, char *path, size_t *number) {
    bool found = find_input(state, path, number);
    for (char *slash = path; !found && (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        found = find_input(state, path, number) && state->inputs->items[*number].archive;
    }
    return found;
}

// NULL, or what is wrong with the line.
static const char *read_hash(reading *state, const char *line, ip_prior_row *row) {
    const ip_text *value = &state->value;
    if (!ip_row_field(line, "input", &state->path) || !ip_row_field(line, "status", &state->value))
        return "is no row of a report";
    row->has_hash = strcmp(value->data, "ok") == 0;
    if (!row->has_hash && strcmp(value->data, "failed") != 0 && strcmp(value->data, "dropped") != 0)
        return "has a status that is not ok, failed or dropped";
    if (!row->has_hash)
        return ip_row_field(line, "duplicate_of", &state->value) ? "is from a run with --dedupe" : NULL;
    if (!ip_row_field(line, "phash", &state->value) || value->length != 16 ||
        value->data[strspn(value->data, "0123456789abcdef")])
        return "has no phash; the first run needs that stage";
    row->hash = strtoull(value->data, NULL, 16);
    return NULL;
}

static bool add_row(reading *state, ip_prior_row row, ip_error *error) {
    ip_prior_hashes *prior = state->prior;
    size_t input;
    if (!find_origin(state, state->path.data, &input))
        return true;
    row.name = prior->names.length;
    row.input = (uint32_t)input;
    state->has_rows[input] = true;
    ip_text_add_bytes(&prior->names, state->path.data, strlen(state->path.data) + 1);
    if (prior->names.failed || prior->count == INT32_MAX || !IP_MAKE_ROOM(prior->rows, prior->count))
        return ip_fail_memory(error);
    prior->rows[prior->count++] = row;
    return true;
}

static bool read_report(reading *state, const char *path, ip_error *error) {
    FILE *file = fopen(path, "re");
    if (!file)
        return ip_fail_system(error, IP_ERROR_USAGE, "read", path);
    char *line = NULL;
    bool good = true;
    for (size_t capacity = 0, number = 1; good && getline(&line, &capacity, file) > 0; number++) {
        if (!line[strspn(line, " \t\r\n")])
            continue;
        ip_prior_row row = {0};
        const char *fault = read_hash(state, line, &row);
        good = fault ? ip_fail(error, IP_ERROR_USAGE, "--hashes: line %zu of %s %s", number, ip_shown(path).text, fault)
                     : ip_check_cancelled(state->options, error) && add_row(state, row, error);
    }
    good = good && (feof(file) || ip_fail_system(error, IP_ERROR_USAGE, "read", path));
    free(line);
    fclose(file);
    return good;
}

// Within an archive, the order is that of the lines.
static int compare_rows(const void *a, const void *b) {
    const ip_prior_row *first = a, *second = b;
    if (first->input != second->input)
        return first->input < second->input ? -1 : 1;
    return (first->name > second->name) - (first->name < second->name);
}

// A row that is there twice must not become its own duplicate.
static bool put_in_order(ip_prior_hashes *prior, const ip_inputs *inputs, bool packs, ip_error *error) {
    qsort(prior->rows, prior->count, sizeof *prior->rows, compare_rows);
    if (!ip_index_create(&prior->by_path, prior->count, error))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < prior->count; i++) {
        const char *path = ip_prior_path(prior, &prior->rows[i]);
        if (ip_prior_find(prior, path))
            continue;
        ip_index_add(&prior->by_path, ip_hash_name(path), kept);
        ip_prior_row row = prior->rows[i];
        const ip_prior_row *before = kept ? &prior->rows[kept - 1] : NULL;
        row.continues_sample = before && (inputs->items[row.input].archive ? row.input == before->input : packs) &&
                               ip_same_sample(ip_prior_path(prior, before), path);
        prior->rows[kept++] = row;
    }
    prior->count = kept;
    return true;
}

static bool check_coverage(const reading *state, ip_error *error) {
    for (size_t i = 0; i < state->inputs->count; i++) {
        const ip_input *input = &state->inputs->items[i];
        if (!state->has_rows[i] && !input->repeated)
            return ip_fail(error, IP_ERROR_USAGE,
                           "the reports of --hashes do not have %s; give all of them, from a run that spelled the "
                           "inputs as this one does",
                           ip_shown(input->path).text);
    }
    return true;
}

bool ip_prior_read(ip_prior_hashes *prior, const ip_job_options *options, const ip_inputs *inputs, ip_error *error) {
    reading state = {prior, options, inputs, .has_rows = calloc(inputs->count, sizeof(bool))};
    bool good = (state.has_rows || ip_fail_memory(error)) && ip_index_create(&state.by_path, inputs->count, error);
    for (size_t i = 0; good && i < inputs->count; i++)
        ip_index_add(&state.by_path, ip_hash_name(inputs->items[i].path), i);
    for (size_t i = 0; good && i < options->hash_count; i++)
        good = read_report(&state, options->hashes[i], error);
    good = good && check_coverage(&state, error);
    ip_index_free(&state.by_path);
    free(state.has_rows);
    ip_text_free(&state.path);
    ip_text_free(&state.value);
    return good && (prior->count == 0 || put_in_order(prior, inputs, options->pack > 0, error));
}

const ip_prior_row *ip_prior_find(const ip_prior_hashes *prior, const char *path) {
    uint64_t hash = ip_hash_name(path);
    for (size_t probe = 0, number; ip_index_next(&prior->by_path, hash, &probe, &number);)
        if (strcmp(ip_prior_path(prior, &prior->rows[number]), path) == 0)
            return &prior->rows[number];
    return NULL;
}

void ip_prior_free(ip_prior_hashes *prior) {
    free(prior->rows);
    ip_text_free(&prior->names);
    ip_index_free(&prior->by_path);
    *prior = (ip_prior_hashes){0};
}
