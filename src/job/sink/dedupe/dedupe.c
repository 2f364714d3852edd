#include "job/sink/dedupe/dedupe.h"

#include "core/array.h"
#include "job/sink/dedupe/sift.h"
#include "os/files.h"
#include "shared/measure/hash.h"

#include <stdio.h>
#include <string.h>

int ip_hash_slot_of(const ip_pipeline *pipeline) {
    for (int slot = 0; slot < pipeline->report_count; slot++)
        if (strcmp(pipeline->reports[slot]->stage->name, "phash") == 0)
            return slot;
    return -1;
}

uint64_t ip_dedupe_hash_of(const ip_dedupe *dedupe, const ip_outcome *outcome) {
    return ip_hash_of(outcome->measurements[dedupe->slot]);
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

bool ip_dedupe_keep(ip_dedupe *dedupe, uint64_t hash, const char *path, ip_error *error) {
    if (!IP_MAKE_ROOM(dedupe->labels, dedupe->kept.count))
        return ip_fail_memory(error);
    dedupe->labels[dedupe->kept.count] = dedupe->names.length;
    ip_text_add_bytes(&dedupe->names, path, strlen(path) + 1);
    return dedupe->names.failed ? ip_fail_memory(error) : ip_near_add(&dedupe->kept, hash, error);
}

void ip_dedupe_forget(ip_dedupe *dedupe, const char *archive) {
    if (!dedupe->compares)
        return;
    size_t count = dedupe->kept.count;
    while (count > 0 && ip_lies_in(dedupe->names.data + dedupe->labels[count - 1], archive))
        count--;
    ip_near_truncate(&dedupe->kept, count);
}

bool ip_dedupe_start(ip_dedupe *dedupe, const ip_job_options *options, const ip_inputs *inputs, int threads,
                     ip_error *error) {
    if (!options->dedupe)
        return true;
    if (options->hash_count > 0)
        return ip_prior_read(&dedupe->prior, options, inputs, error) &&
               ip_sift(dedupe->prior.rows, dedupe->prior.count, options, threads, error);
    dedupe->compares = true;
    dedupe->slot = ip_hash_slot_of(options->recipe.pipeline);
    return ip_near_start(&dedupe->kept, options->dedupe_distance, options->recipe.isa, error);
}

bool ip_dedupe_admits(const ip_dedupe *dedupe, const char *path, ip_error *error) {
    if (dedupe->prior.count == 0)
        return true;
    const ip_prior_row *row = ip_prior_find(&dedupe->prior, path);
    if (!row)
        return ip_fail(error, IP_ERROR_INPUT, "the reports of --hashes do not have it");
    if (!row->original)
        return true;
    error->kind = IP_ERROR_DROPPED;
    explain(row->hash, dedupe->prior.rows[row->original - 1].hash, error->message, sizeof error->message);
    return false;
}

const char *ip_dedupe_prior_original(const ip_dedupe *dedupe, const char *path) {
    const ip_prior_hashes *prior = &dedupe->prior;
    const ip_prior_row *row = prior->count ? ip_prior_find(prior, path) : NULL;
    return row && row->original ? ip_prior_path(prior, &prior->rows[row->original - 1]) : NULL;
}

void ip_dedupe_free(ip_dedupe *dedupe) {
    ip_near_free(&dedupe->kept);
    free(dedupe->labels);
    ip_text_free(&dedupe->names);
    ip_prior_free(&dedupe->prior);
}
