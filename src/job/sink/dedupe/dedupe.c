#include "job/sink/dedupe/dedupe.h"

#include "core/array.h"
#include "job/source/archive/names.h"

#include <stdio.h>
#include <string.h>

int ip_hash_slot_of(const ip_pipeline *pipeline) {
    for (int slot = 0; slot < pipeline->report_count; slot++)
        if (strcmp(pipeline->reports[slot]->stage->name, "phash") == 0)
            return slot;
    return -1;
}

// As a report has it, so that --hashes decides alike.
uint64_t ip_dedupe_hash_of(const ip_dedupe *dedupe, const ip_outcome *outcome) {
    ip_text digits = {0};
    dedupe->reporter->write_json(outcome->measurements[dedupe->slot], &digits);
    uint64_t hash = digits.length ? strtoull(digits.data + 1, NULL, 16) : 0;
    ip_text_free(&digits);
    return hash;
}

static void explain(uint64_t a, uint64_t b, char *reason, size_t size) {
    int bits = __builtin_popcountll(a ^ b);
    snprintf(reason, size, "a duplicate, whose phash differs by %d bit%s", bits, bits == 1 ? "" : "s");
}

bool ip_dedupe_find(const ip_dedupe *dedupe, uint64_t hash, ip_duplicate *found) {
    size_t number = ip_near_find(&dedupe->kept, hash);
    if (number == dedupe->kept.count)
        return false;
    found->original = dedupe->names.data + dedupe->labels[number];
    explain(hash, dedupe->kept.hashes[number], found->reason, sizeof found->reason);
    return true;
}

static bool keep_as(ip_dedupe *dedupe, uint64_t hash, size_t label, ip_error *error) {
    if (!IP_MAKE_ROOM(dedupe->labels, dedupe->kept.count))
        return ip_fail_memory(error);
    dedupe->labels[dedupe->kept.count] = label;
    return ip_near_add(&dedupe->kept, hash, error);
}

bool ip_dedupe_keep(ip_dedupe *dedupe, uint64_t hash, const char *path, ip_error *error) {
    size_t offset = dedupe->names.length;
    ip_text_add_bytes(&dedupe->names, path, strlen(path) + 1);
    return dedupe->names.failed ? ip_fail_memory(error) : keep_as(dedupe, hash, offset, error);
}

void ip_dedupe_forget(ip_dedupe *dedupe, const char *archive) {
    if (!dedupe->compares)
        return;
    size_t count = dedupe->kept.count, length = strlen(archive);
    for (; count > 0; count--) {
        const char *name = dedupe->names.data + dedupe->labels[count - 1];
        if (strncmp(name, archive, length) != 0 || name[length] != '/')
            break;
    }
    ip_near_truncate(&dedupe->kept, count);
}

// As the gatherer judges a sample. The kept are labelled by their rows' numbers here.
static bool judge_listed(ip_dedupe *dedupe, size_t first, size_t end, ip_error *error) {
    ip_listed_row *rows = dedupe->listed.rows;
    for (size_t i = first; i < end; i++)
        if (!rows[i].has_hash)
            return true;
    for (size_t i = first; i < end; i++) {
        size_t number = ip_near_find(&dedupe->kept, rows[i].hash);
        if (number < dedupe->kept.count) {
            rows[i].original = (uint32_t)dedupe->labels[number] + 1;
            return true;
        }
    }
    for (size_t i = first; i < end; i++)
        if (!keep_as(dedupe, rows[i].hash, i, error))
            return false;
    return true;
}

static bool judge_all_listed(ip_dedupe *dedupe, const ip_job_options *options, const ip_inputs *inputs,
                             ip_error *error) {
    const ip_listed *listed = &dedupe->listed;
    for (size_t first = 0, end; first < listed->count; first = end) {
        const ip_listed_row *row = &listed->rows[first];
        bool in_archive = inputs->items[row->input].archive;
        end = first + 1;
        while (end < listed->count && (in_archive ? listed->rows[end].input == row->input : options->pack > 0) &&
               ip_same_sample(ip_listed_path(listed, row), ip_listed_path(listed, &listed->rows[end])))
            end++;
        if (!ip_check_cancelled(options, error) || !judge_listed(dedupe, first, end, error))
            return false;
    }
    ip_near_free(&dedupe->kept);
    return true;
}

bool ip_dedupe_start(ip_dedupe *dedupe, const ip_job_options *options, const ip_inputs *inputs, ip_error *error) {
    if (!options->dedupe)
        return true;
    dedupe->compares = options->hash_count == 0;
    dedupe->slot = ip_hash_slot_of(options->recipe.pipeline);
    dedupe->reporter = dedupe->compares ? options->recipe.pipeline->reports[dedupe->slot]->stage->reporter : NULL;
    return ip_near_start(&dedupe->kept, options->dedupe_distance, options->recipe.isa, error) &&
           (dedupe->compares || (ip_listed_read(&dedupe->listed, options, inputs, error) &&
                                 judge_all_listed(dedupe, options, inputs, error)));
}

bool ip_dedupe_admits(const ip_dedupe *dedupe, const char *path, ip_error *error) {
    if (dedupe->listed.count == 0)
        return true;
    const ip_listed_row *row = ip_listed_find(&dedupe->listed, path);
    if (!row)
        return ip_fail(error, IP_ERROR_INPUT, "the reports of --hashes do not have it");
    if (!row->original)
        return true;
    error->kind = IP_ERROR_DROPPED;
    explain(row->hash, dedupe->listed.rows[row->original - 1].hash, error->message, sizeof error->message);
    return false;
}

const char *ip_dedupe_listed_original(const ip_dedupe *dedupe, const char *path) {
    const ip_listed *listed = &dedupe->listed;
    const ip_listed_row *row = listed->count ? ip_listed_find(listed, path) : NULL;
    return row && row->original ? ip_listed_path(listed, &listed->rows[row->original - 1]) : NULL;
}

void ip_dedupe_free(ip_dedupe *dedupe) {
    ip_near_free(&dedupe->kept);
    free(dedupe->labels);
    ip_text_free(&dedupe->names);
    ip_listed_free(&dedupe->listed);
}
