#include "job/sink/report.h"

#include "core/clock.h"
#include "job/journal/journal.h"
#include "job/sink/totals.h"

static void add_key(ip_text *json, const char *key) {
    ip_text_add(json, ",");
    ip_text_add_json(json, key);
    ip_text_add(json, ":");
}

static void add_number(ip_text *json, const char *start, uint64_t value) {
    ip_text_add(json, start);
    ip_text_add_unsigned(json, value);
}

void ip_format_measurements(const ip_pipeline *pipeline, const ip_outcome *outcome, ip_text *json) {
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        if (!ip_has_measurement(pipeline, outcome, slot))
            continue;
        add_key(json, pipeline->reports[slot]->report_name);
        pipeline->reports[slot]->stage->reporter->write_json(outcome->measurements[slot], json);
    }
}

static void add_place(ip_text *json, const char *start, ip_place place) {
    static const char *const names[] = {"null", "\"cpu\"", "\"gpu\""};
    ip_text_add(json, start);
    ip_text_add(json, names[place]);
}

static void add_notes(ip_text *json, uint32_t notes) {
    const char *separator = "";
    for (; notes; notes &= notes - 1) {
        const char *text = ip_note_text((ip_note)(notes & -notes));
        if (!text)
            continue;
        ip_text_add(json, separator);
        ip_text_add_json(json, text);
        separator = ",";
    }
}

void ip_format_row(const ip_job_file *file, const uint64_t *index, const char *measurements, ip_text *json) {
    ip_text_add(json, "{\"input\":");
    ip_text_add_json(json, file->input);
    if (file->error) {
        ip_text_add(json, ",\"status\":\"failed\",\"error\":");
        ip_text_add_json(json, file->error);
        ip_text_add(json, "}");
        return;
    }
    if (file->output) {
        ip_text_add(json, ",\"output\":");
        ip_text_add_json(json, file->output);
    }
    if (index)
        add_number(json, ",\"index\":", *index);
    add_number(json, ",\"status\":\"ok\",\"width\":", (uint64_t)file->shape.width);
    add_number(json, ",\"height\":", (uint64_t)file->shape.height);
    add_number(json, ",\"channels\":", (uint64_t)file->shape.channels);
    add_place(json, ",\"ran\":{\"decode\":", file->ran.decode);
    add_place(json, ",\"stages\":", file->ran.stages);
    add_place(json, ",\"encode\":", file->ran.encode);
    ip_text_add(json, "},\"notes\":[");
    add_notes(json, file->notes);
    ip_text_add(json, "]");
    ip_text_add(json, measurements);
    ip_text_add(json, "}");
}

bool ip_report_add(ip_report *report, const ip_text *row, ip_error *error) {
    if (!report->output.open)
        return true;
    ip_text_add_bytes(&report->lines, row->data, row->length);
    ip_text_add(&report->lines, "\n");
    return (report->lines.length < IP_FLUSH_BYTES && ip_now() - report->flushed_at < IP_FLUSH_SECONDS) ||
           ip_report_flush(report, error);
}

bool ip_report_flush(ip_report *report, ip_error *error) {
    bool written = !report->output.open || ip_write_text(report->output.descriptor, &report->lines);
    report->flushed_at = ip_now();
    ip_text_clear(&report->lines);
    return written || ip_fail_writing(error, report->output.path);
}

void ip_report_close(ip_report *report) {
    ip_output_close(&report->output);
    ip_text_free(&report->lines);
}
