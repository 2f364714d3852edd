#include "job/sink/rows/report.h"

#include "job/sink/rows/totals.h"

static void add_key(ip_text *json, const char *key) {
    ip_text_add(json, ",");
    ip_text_add_json(json, key);
    ip_text_add(json, ":");
}

static void add_number(ip_text *json, const char *start, uint64_t value) {
    ip_text_add(json, start);
    ip_text_add_unsigned(json, value);
}

// With `as=`, a measurement may have the name of a field that rows gained later. It keeps it.
static bool is_free(const ip_pipeline *pipeline, const char *field) {
    for (int slot = 0; slot < pipeline->report_count; slot++)
        if (strcmp(pipeline->reports[slot]->report_name, field) == 0)
            return false;
    return true;
}

static void add_source(const ip_outcome *outcome, ip_text *json) {
    ip_text_add(json, ",\"source\":{\"format\":");
    ip_text_add_json(json, outcome->source.format);
    add_number(json, ",\"width\":", (uint64_t)outcome->source.width);
    add_number(json, ",\"height\":", (uint64_t)outcome->source.height);
    add_number(json, ",\"orientation\":", (uint64_t)outcome->source.orientation);
    ip_text_add(json, "}");
}

static void add_geometry(const ip_geometry *map, ip_text *json) {
    const double numbers[] = {map->a, map->b, map->c, map->d, map->e, map->f};
    for (size_t i = 0; i < IP_COUNT_OF(numbers); i++) {
        ip_text_add(json, i ? "," : ",\"geometry\":[");
        if (numbers[i] == 0 || numbers[i] == 1)
            ip_text_add(json, numbers[i] == 0 ? "0" : "1"); // most are, and some are -0
        else
            ip_text_add_double(json, numbers[i]);
    }
    ip_text_add(json, "]");
}

static void add_origin(const ip_pipeline *pipeline, const ip_outcome *outcome, ip_text *json) {
    if (is_free(pipeline, "source"))
        add_source(outcome, json);
    if (is_free(pipeline, "geometry"))
        add_geometry(&outcome->geometry, json);
    if (outcome->drawn && is_free(pipeline, "drawn")) {
        add_key(json, "drawn");
        ip_text_add_json(json, outcome->drawn);
    }
}

void ip_format_details(const ip_pipeline *pipeline, const ip_outcome *outcome, ip_text *json) {
    if (outcome->source.format)
        add_origin(pipeline, outcome, json);
    for (int slot = 0; slot < pipeline->report_count; slot++) {
        if (!ip_has_measurement(pipeline, outcome, slot))
            continue;
        add_key(json, pipeline->reports[slot]->report_name);
        pipeline->reports[slot]->stage->reporter->write_json(outcome->measurements[slot], json);
    }
}

static void add_output(const ip_job_output *output, const ip_outcome *outcome, ip_text *json) {
    ip_text_add(json, "{\"variant\":");
    if (output->variant)
        ip_text_add_json(json, output->variant);
    else
        ip_text_add(json, "null");
    add_key(json, "format");
    ip_text_add_json(json, output->format);
    add_key(json, output->path ? "output" : output->error ? "error" : "reason");
    ip_text_add_json(json, output->path ? output->path : output->error ? output->error : output->reason);
    if (output->path) {
        add_number(json, ",\"width\":", (uint64_t)output->shape.width);
        add_number(json, ",\"height\":", (uint64_t)output->shape.height);
        add_number(json, ",\"bytes\":", output->bytes);
    }
    if (output->path && output->variant) {
        add_geometry(&outcome->geometry, json);
        if (outcome->drawn) {
            add_key(json, "drawn");
            ip_text_add_json(json, outcome->drawn);
        }
    }
    ip_text_add(json, "}");
}

void ip_format_outputs(const ip_pipeline *pipeline, const ip_record *row, const ip_job_output *outputs, ip_text *json) {
    if (!is_free(pipeline, "outputs"))
        return;
    for (int i = 0; i < row->output_count; i++) {
        ip_text_add(json, i ? "," : ",\"outputs\":[");
        add_output(&outputs[i], &row->outputs[i].outcome, json);
    }
    ip_text_add(json, "]");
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

void ip_format_row(const ip_pipeline *pipeline, const ip_job_file *file, const uint64_t *index, const char *details,
                   ip_text *json) {
    ip_text_add(json, "{\"input\":");
    ip_text_add_json(json, file->input);
    if (file->page && (file->error || file->reason || is_free(pipeline, "page")))
        add_number(json, ",\"page\":", (uint64_t)file->page);
    if (file->error || file->reason) {
        ip_text_add(json, file->error ? ",\"status\":\"failed\",\"error\":" : ",\"status\":\"dropped\",\"reason\":");
        ip_text_add_json(json, file->error ? file->error : file->reason);
        if (file->duplicate_of) {
            add_key(json, "duplicate_of");
            ip_text_add_json(json, file->duplicate_of);
        }
        ip_text_add(json, details);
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
    if (file->shape.sample == IP_U16 && is_free(pipeline, "depth"))
        ip_text_add(json, ",\"depth\":16");
    add_place(json, ",\"ran\":{\"decode\":", file->ran.decode);
    add_place(json, ",\"stages\":", file->ran.stages);
    add_place(json, ",\"encode\":", file->ran.encode);
    ip_text_add(json, "},\"notes\":[");
    add_notes(json, file->notes);
    ip_text_add(json, "]");
    ip_text_add(json, details);
    ip_text_add(json, "}");
}

bool ip_report_add(ip_report *report, const ip_text *row, ip_error *error) {
    if (!report->output.open)
        return true;
    ip_text_add_bytes(&report->lines.text, row->data, row->length);
    ip_text_add(&report->lines.text, "\n");
    return !ip_lines_are_due(&report->lines) || ip_report_flush(report, error);
}

bool ip_report_flush(ip_report *report, ip_error *error) {
    bool written = !report->output.open || ip_write_text(report->output.descriptor, &report->lines.text);
    report->lines.flushed_at = ip_now();
    ip_text_clear(&report->lines.text);
    return written || ip_fail_writing(error, report->output.path);
}

void ip_report_close(ip_report *report) {
    ip_output_close(&report->output);
    ip_text_free(&report->lines.text);
}
