// The rows go in blocks. All threads search what was kept before a block; then one goes through it in order, and has
// only the block's own hashes left to search.
#include "job/sink/dedupe/sift.h"

#include "job/sink/dedupe/near.h"
#include "os/threads.h"

#include <stdlib.h>

enum { BLOCK = 1024, ROWS_A_THREAD = 16 };

typedef struct sieve {
    ip_prior_row *rows;
    size_t first, end; // of the block
    ip_near_set kept, recent;
    uint32_t *kept_rows; // the numbers of those, and then of the recent ones
} sieve;

static void search_earlier(void *user, int threads) {
    const sieve *self = user;
#pragma omp parallel for num_threads(threads) schedule(dynamic, ROWS_A_THREAD)
    for (size_t i = self->first; i < self->end; i++) {
        size_t number = ip_near_find(&self->kept, self->rows[i].hash);
        self->rows[i].original = number < self->kept.count ? self->kept_rows[number] + 1 : 0;
    }
}

// Only its first duplicate counts as one, and none does where the sample is left out anyway.
static bool judge_sample(sieve *self, size_t first, size_t end, ip_error *error) {
    ip_prior_row *rows = self->rows;
    bool left_out = false;
    for (size_t i = first; i < end; i++)
        left_out = left_out || !rows[i].has_hash;
    for (size_t i = first; i < end; i++) {
        size_t number = left_out || rows[i].original ? self->recent.count : ip_near_find(&self->recent, rows[i].hash);
        if (number < self->recent.count)
            rows[i].original = self->kept_rows[self->kept.count + number] + 1;
        rows[i].original = left_out ? 0 : rows[i].original;
        left_out = left_out || rows[i].original;
    }
    for (size_t i = first; !left_out && i < end; i++) {
        self->kept_rows[self->kept.count + self->recent.count] = (uint32_t)i;
        if (!ip_near_add(&self->recent, rows[i].hash, error))
            return false;
    }
    return true;
}

static size_t next_sample(const ip_prior_row *rows, size_t from, size_t count) {
    while (from < count && rows[from].continues_sample)
        from++;
    return ip_min_size(from, count);
}

static bool sift_block(sieve *self, int threads, ip_error *error) {
    ip_with_team(self->kept.count ? threads : 1, search_earlier, self);
    for (size_t first = self->first, end; first < self->end; first = end)
        if (!judge_sample(self, first, end = next_sample(self->rows, first + 1, self->end), error))
            return false;
    for (size_t i = 0; i < self->recent.count; i++)
        if (!ip_near_add(&self->kept, self->recent.hashes[i], error))
            return false;
    ip_near_truncate(&self->recent, 0);
    return true;
}

bool ip_sift(ip_prior_row *rows, size_t count, const ip_job_options *options, int threads, ip_error *error) {
    sieve self = {rows, .recent = {options->dedupe_distance, options->recipe.isa},
                  .kept_rows = calloc(count + 1, sizeof *self.kept_rows)};
    bool good = (self.kept_rows || ip_fail_memory(error)) &&
                ip_near_start(&self.kept, options->dedupe_distance, options->recipe.isa, error);
    for (; good && self.first < count; self.first = self.end) {
        self.end = next_sample(rows, self.first + BLOCK, count);
        good = ip_check_cancelled(options, error) && sift_block(&self, threads, error);
    }
    ip_near_free(&self.kept);
    ip_near_free(&self.recent);
    free(self.kept_rows);
    return good;
}
