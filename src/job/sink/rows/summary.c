#include "job/sink/rows/summary.h"

typedef struct count {
    const char *name;
    uint64_t value;
} count;

static void add_counts(ip_text *json, const count *counts, size_t total) {
    for (size_t i = 0; i < total; i++) {
        ip_text_format(json, "%s\"%s\":", i ? "," : "", counts[i].name);
        ip_text_add_unsigned(json, counts[i].value);
    }
}

static void add_notes(ip_text *json, const size_t *notes) {
    const char *separator = "";
    for (int bit = 0; bit < IP_NOTE_BITS; bit++) {
        const char *text = notes[bit] ? ip_note_text((ip_note)(1U << bit)) : NULL;
        if (!text)
            continue;
        ip_text_add(json, separator);
        ip_text_add_json(json, text);
        ip_text_format(json, ":%zu", notes[bit]);
        separator = ",";
    }
}

static void add_totals(ip_text *json, const ip_totals *totals, const ip_reporter *reporter, int slot) {
    const char *separator = "";
    for (int kind = 0; kind < IP_MEASUREMENT_KINDS; kind++) {
        const uint64_t *words = totals->words[slot][kind];
        if (!words)
            continue;
        ip_measurement total = ip_measurement_of_kind(words, kind);
        ip_text_format(json, "%s{\"channels\":%d,%s\"images\":%zu,\"value\":", separator, total.channels,
                       total.sample == IP_U16 ? "\"depth\":16," : "", totals->images[slot][kind]);
        reporter->write_json(total, json);
        ip_text_add(json, ",\"sums\":[");
        for (size_t i = 0; i < ip_reported_operation(reporter, total)->measurement_words; i++) {
            ip_text_add(json, i ? "," : "");
            ip_text_add_unsigned(json, words[i]);
        }
        ip_text_add(json, "]}");
        separator = ",";
    }
}

// The first counts are of the rows, whichever run made them.
static void describe(const ip_rows *rows, ip_text *json) {
    const ip_job_summary *summary = rows->tally->summary;
    const ip_job_progress *progress = &summary->progress;
    const ip_passed_over *passed = &summary->passed_over;
    const count counts[] = {{"inputs", progress->total},
                            {"ok", progress->total - progress->failed - rows->dropped},
                            {"failed", progress->failed},
                            {"dropped", rows->dropped},
                            {"duplicates", rows->duplicates},
                            {"resumed", progress->resumed},
                            {"on_gpu", summary->on_gpu},
                            {"bytes_read", progress->bytes_read},
                            {"bytes_written", progress->bytes_written},
                            {"pixels", progress->pixels}};
    const count others[] = {{"not_images", passed->not_images},
                            {"hidden", passed->hidden},
                            {"folder_links", passed->folder_links},
                            {"special_files", passed->special_files},
                            {"output_folders", passed->output_folders},
                            {"archives", passed->archives},
                            {"repeats", passed->repeats}};
    ip_text_add(json, "{");
    add_counts(json, counts, IP_COUNT_OF(counts));
    if (rows->tally->options->recipe.pages.first)
        ip_text_format(json, ",\"pages\":%zu,\"dropped_pages\":%zu", summary->pages, summary->dropped_pages);
    ip_text_add(json, ",\"seconds\":");
    ip_text_add_double(json, progress->seconds);
    ip_text_format(json, ",\"shard\":[%d,%d],\"passed_over\":{", summary->shard_index, summary->shard_count);
    add_counts(json, others, IP_COUNT_OF(others));
    ip_text_add(json, "},\"notes\":{");
    add_notes(json, summary->notes);
    ip_text_add(json, "},\"measurements\":{");
    const ip_job_options *options = rows->tally->options;
    const ip_pipeline *pipeline = options->recipe.pipeline;
    for (int slot = options->hash_is_implied; slot < pipeline->report_count; slot++) {
        ip_text_add(json, slot > options->hash_is_implied ? "," : "");
        ip_text_add_json(json, pipeline->reports[slot]->report_name);
        ip_text_add(json, ":[");
        add_totals(json, &rows->totals, pipeline->reports[slot]->stage->reporter, slot);
        ip_text_add(json, "]");
    }
    ip_text_add(json, "}}\n");
}

bool ip_save_summary(const ip_rows *rows, ip_error *error) {
    const ip_setup *setup = rows->store->setup;
    ip_text json = {0};
    describe(rows, &json);
    bool saved = json.failed ? ip_fail_memory(error)
                             : ip_output_save(setup->summary, setup->options->standard_output,
                                              &(ip_bytes){(const uint8_t *)json.data, json.length}, 1,
                                              setup->options->sync, error);
    ip_text_free(&json);
    return saved;
}
