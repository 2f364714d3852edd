// The report's JSON lines.
#pragma once

#include "job/journal/held_lines.h"
#include "job/journal/record.h"
#include "job/request.h"
#include "os/output.h"

// The end of a good row: its source, geometry and measurements. It is most of the work, so workers do it.
void ip_format_details(const ip_pipeline *pipeline, const ip_outcome *outcome, ip_text *json);

// The field `outputs`, for a row that lists them.
void ip_format_outputs(const ip_pipeline *pipeline, const ip_record *row, const ip_job_output *outputs, ip_text *json);

// A row without its newline. `index` is the place in a stack, or NULL.
void ip_format_row(const ip_pipeline *pipeline, const ip_job_file *file, const uint64_t *index, const char *details,
                   ip_text *json);

// Zeroed, it is closed and takes no rows.
typedef struct ip_report {
    ip_output output;
    ip_held_lines lines;
} ip_report;

bool ip_report_add(ip_report *report, const ip_text *row, ip_error *error);
bool ip_report_flush(ip_report *report, ip_error *error);
void ip_report_close(ip_report *report);
