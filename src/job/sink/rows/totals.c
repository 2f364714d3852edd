#include "job/sink/rows/totals.h"

#include "os/output.h"

bool ip_has_measurement(const ip_pipeline *pipeline, const ip_outcome *outcome, int slot) {
    return slot < outcome->measurement_count &&
           outcome->word_counts[slot] ==
               ip_reported_operation(pipeline->reports[slot]->stage->reporter, outcome->measurements[slot])
                   ->measurement_words;
}

bool ip_totals_add(ip_totals *totals, const ip_pipeline *pipeline, const ip_outcome *outcome, ip_error *error) {
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        if (!ip_has_measurement(pipeline, outcome, slot))
            continue;
        ip_measurement part = outcome->measurements[slot];
        uint64_t **total = &totals->words[slot][ip_measurement_kind(part)];
        if (*total)
            ip_merge_measurement(ip_reported_operation(pipeline->reports[slot]->stage->reporter, part), *total,
                                 part.words);
        else if (!(*total = ip_arena_copy(&totals->arena, part.words, outcome->word_counts[slot] * sizeof **total)))
            return ip_fail_memory(error);
        totals->images[slot][ip_measurement_kind(part)]++;
    }
    return true;
}

void ip_totals_describe(const ip_totals *totals, const ip_pipeline *pipeline, int columns, ip_text *text) {
    static const char *const kinds[] = {"gray", "gray and alpha", "RGB", "RGBA"};
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        const ip_reporter *reporter = pipeline->reports[slot]->stage->reporter;
        for (int kind = 0; kind < IP_MEASUREMENT_KINDS; kind++) {
            size_t images = totals->images[slot][kind];
            if (images == 0 || (columns == 0 && !reporter->summarise))
                continue;
            ip_text_add_printable(text, pipeline->reports[slot]->report_name);
            ip_measurement total = ip_measurement_of_kind(totals->words[slot][kind], kind);
            ip_text_format(text, " of %zu %s%s image%s:\n", images, total.sample == IP_U16 ? "16-bit " : "",
                           kinds[total.channels - 1], images == 1 ? "" : "s");
            if (reporter->summarise)
                reporter->summarise(total, text);
            else
                reporter->show(total, columns, text);
            if (text->length > 0 && text->data[text->length - 1] != '\n')
                ip_text_add(text, "\n");
        }
    }
}

bool ip_save_picture(const ip_setup *setup, const char *path, const ip_image *picture, ip_arena *arena,
                     ip_error *error) {
    ip_encode_options encode = {.format = ip_format_of_path(path) == IP_FORMAT_JPEG ? IP_FORMAT_JPEG : IP_FORMAT_PNG,
                                .quality = IP_DEFAULT_QUALITY,
                                .isa = setup->options->recipe.isa,
                                .threads = 1};
    ip_encoded file;
    return ip_encode(picture, &(ip_metadata){.orientation = 1}, &encode, arena, &file, error) &&
           ip_output_save(path, -1, (ip_bytes[]){file.head, file.body, file.tail}, 3, setup->options->sync, error);
}

static bool plot_slot(ip_totals *totals, const ip_setup *setup, int slot, ip_error *error) {
    ip_measurement found[IP_MEASUREMENT_KINDS];
    int count = 0;
    for (int kind = 0; kind < IP_MEASUREMENT_KINDS; kind++)
        if (totals->words[slot][kind])
            found[count++] = ip_measurement_of_kind(totals->words[slot][kind], kind);
    if (count == 0)
        return true;
    ip_image picture;
    return setup->options->recipe.pipeline->reports[slot]->stage->reporter->plot(found, count, &totals->arena, &picture,
                                                                                 error) &&
           ip_save_picture(setup, setup->plots[slot], &picture, &totals->arena, error);
}

bool ip_totals_plot(ip_totals *totals, const ip_setup *setup, ip_error *error) {
    for (int slot = 0; slot < IP_MAX_REPORTS; slot++)
        if (setup->plots[slot] && !plot_slot(totals, setup, slot, error))
            return false;
    return true;
}
