// The measurements of a whole run, by report slot. Images with different channels or depths are summed apart.
#pragma once

#include "job/journal/record.h"
#include "job/setup/setup.h"

// Zeroed, it is empty.
typedef struct ip_totals {
    uint64_t *words[IP_MAX_REPORTS][IP_MEASUREMENT_KINDS];
    size_t images[IP_MAX_REPORTS][IP_MEASUREMENT_KINDS];
    ip_arena arena;
} ip_totals;

// Whether the outcome has what the slot's stage measures.
bool ip_has_measurement(const ip_pipeline *pipeline, const ip_outcome *outcome, int slot);

bool ip_totals_add(ip_totals *totals, const ip_pipeline *pipeline, const ip_outcome *outcome, ip_error *error);

// For a terminal of that width: each stage's summary, or else its chart. With 0 columns, the summaries alone.
void ip_totals_describe(const ip_totals *totals, const ip_pipeline *pipeline, int columns, ip_text *text);

// A picture of the whole run: PNG, unless the name says JPEG.
bool ip_save_picture(const ip_setup *setup, const char *path, const ip_image *picture, ip_arena *arena,
                     ip_error *error);

bool ip_totals_plot(ip_totals *totals, const ip_setup *setup, ip_error *error);
